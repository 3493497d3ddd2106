"""A sparse matrix that is stored by column, as one stored by row.

SciPy's conversion takes longer than all the rest of a fit: it has one thread, and waits for memory
at every value.
"""

import numpy as np

from tallybayes.core.arrays import Array, offsets_of, split_rows
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel, prefetch, u64
from tallybayes.core.threads import parallel_map, thread_count
from tallybayes.matrices.matrix import BAD_INDEX, CHUNK_VALUES, Sparse

_LOOKAHEAD = 32


def transposed(matrix: Sparse) -> Sparse:
    """Each thread takes some rows, and has its own stretch of every row of the result."""
    matrix = matrix.select(slice(0, matrix.shape[0]))
    size, height = len(matrix.values), matrix.width
    # A share has a counter for each row of the result, which many values must pay for.
    shares = split_rows(matrix.offsets, max(CHUNK_VALUES, height, size // thread_count(None) + 1))
    cursors = np.zeros((len(shares), height), np.int64)

    def count(share: int) -> bool:
        return _count(matrix.select(shares[share]).columns, cursors[share])

    if not all(parallel_map(count, range(len(shares)), None)):
        raise Error(BAD_INDEX)
    offsets = offsets_of(cursors.sum(axis=0))
    cursors = offsets[:-1] + cursors.cumsum(axis=0) - cursors
    values, columns = np.empty_like(matrix.values), np.empty_like(matrix.columns)

    def deal(share: int) -> None:
        part, first = matrix.select(shares[share]), shares[share].start
        _deal(part.values, part.columns, part.offsets, first, cursors[share], values, columns)

    parallel_map(deal, range(len(shares)), None)
    return Sparse(values, columns, offsets, matrix.shape[0])


@kernel(microseconds=0.2)
def _count(places: Array, counts: Array) -> bool:
    """Whether every place was in range."""
    for cell in range(len(places)):
        place = u64(places[cell])
        if place >= u64(len(counts)):
            return False
        counts[place] += 1
    return True


@kernel(microseconds=1)
def _deal(
    values: Array,
    places: Array,
    offsets: Array,
    first_row: int,
    cursors: Array,
    dealt_values: Array,
    dealt_rows: Array,
) -> None:
    for row in range(len(offsets) - 1):
        for cell in range(offsets[row], offsets[row + 1]):
            soon = cursors[u64(places[u64(min(cell + _LOOKAHEAD, len(places) - 1))])]
            prefetch(dealt_values, soon)
            prefetch(dealt_rows, soon)
            place = u64(places[u64(cell)])
            dealt_values[u64(cursors[place])] = values[u64(cell)]
            dealt_rows[u64(cursors[place])] = first_row + row
            cursors[place] += 1
