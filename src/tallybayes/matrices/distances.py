"""Weighted squared distances from each row to each class's centre.

Expanding the squares would let BLAS do this, but they would cancel for values far from 0. One
sum cannot use vector instructions without reordering its terms, so a block of rows goes abreast.
"""

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import helper, kernel, prefetch, u64

_BLOCK_ROWS = 128
# So many columns are added before a sum goes back to memory. The helpers spell them out.
_STRIPS = 4


def weigh_distances(values: Array, centres: Array, factors: Array, scores: Array) -> None:
    """Set ``scores`` to the sums of ``factors * (values - centres) ** 2``.

    The tables are by column and then class.
    """
    classes = factors.shape[1]
    strips, sums = np.empty((_STRIPS, _BLOCK_ROWS)), np.empty((classes, _BLOCK_ROWS))
    _weigh.expect(values.size * classes)
    _weigh(values, centres, factors, strips, sums, scores)


@kernel(microseconds=0.4)
def _weigh(
    values: Array, centres: Array, factors: Array, strips: Array, sums: Array, scores: Array
) -> None:
    columns, classes = factors.shape
    for start in range(0, len(values), _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, len(values) - start)
        for label in range(classes):
            for row in range(rows):
                sums[label, row] = 0.0
        for first in range(0, columns, _STRIPS):
            _load_strips(values, start, rows, first, strips)
            for label in range(classes):
                _add_strips(strips, rows, centres, factors, first, label, sums)
        for row in range(rows):
            for label in range(classes):
                scores[u64(start + row), label] = sums[label, row]


@helper
def _load_strips(values: Array, start: int, rows: int, first: int, strips: Array) -> None:
    last = values.shape[1] - 1
    b, c, d = u64(min(first + 1, last)), u64(min(first + 2, last)), u64(min(first + 3, last))
    for row in range(rows):
        place = u64(start + row)
        # The processor does not foresee the next block from strides like these.
        prefetch(values, (start + _BLOCK_ROWS + row) * values.shape[1] + first)
        strips[0, row], strips[1, row] = values[place, u64(first)], values[place, b]
        strips[2, row], strips[3, row] = values[place, c], values[place, d]


@helper
def _add_strips(
    strips: Array, rows: int, centres: Array, factors: Array, first: int, label: int, sums: Array
) -> None:
    a, b = _bell(centres, factors, first, label), _bell(centres, factors, first + 1, label)
    c, d = _bell(centres, factors, first + 2, label), _bell(centres, factors, first + 3, label)
    for row in range(rows):
        left = _term(strips[0, row], a) + _term(strips[1, row], b)
        right = _term(strips[2, row], c) + _term(strips[3, row], d)
        sums[label, row] += left + right


@helper
def _bell(centres: Array, factors: Array, column: int, label: int) -> tuple[float, float]:
    """A centre and its factor. Strips past the last column count for nothing."""
    if column >= len(centres):
        return 0.0, 0.0
    return centres[u64(column), label], factors[u64(column), label]


@helper
def _term(value: float, bell: tuple[float, float]) -> float:
    centre, factor = bell
    return factor * (value - centre) * (value - centre)
