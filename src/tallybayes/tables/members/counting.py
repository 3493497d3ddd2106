"""Adding rows to the count tables."""

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import kernel, u64
from tallybayes.core.threads import parallel_map
from tallybayes.tables.layout import Found, Layout, Tables, locate

# Rows are located a block at a time, so that what is found stays in the cache.
_BLOCK_ROWS = 4096
_STEPS_FOR_THREADS = 200_000


def count_slots(
    layout: Layout, slots: Array, labels: Array, weights: Array, counts: Array, n_jobs: int | None
) -> None:
    """Add to ``counts``, which run by cell and class. Each thread takes tables of its own."""
    _count.expect(steps := len(labels) * len(layout.places))

    def count(share: tuple[int, int]) -> None:
        found = Found.allocate(min(len(labels), _BLOCK_ROWS))
        _count(labels, weights, slots, layout.tables, *share, found, counts)

    parallel_map(count, layout.shares(), n_jobs if steps > _STEPS_FOR_THREADS else 1)


@kernel(microseconds=1.5)
def _count(
    labels: Array,
    weights: Array,
    slots: Array,
    tables: Tables,
    first: int,
    last: int,
    found: Found,
    counts: Array,
) -> None:
    for start in range(0, len(labels), _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, len(labels) - start)
        for table in range(first, last):
            locate(tables, table, slots, start, rows, found)
            depth = tables.depths[table]
            for row in range(rows):
                if found.contexts[depth, row] >= 0:
                    cell, label = found.cells[depth, row], labels[u64(start + row)]
                    counts[u64(cell), label] += weights[u64(start + row)]
