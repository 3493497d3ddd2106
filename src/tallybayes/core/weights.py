"""Weights by feature and class, and the sums that score a row."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, blocks
from tallybayes.core.index import LOOKAHEAD, Index
from tallybayes.core.kernels import helper, kernel, prefetch, u64


class Cells(NamedTuple):
    """A sparse matrix. Feature ``f`` has the cells from ``offsets[f]`` to ``offsets[f + 1]``."""

    offsets: Array
    classes: Array  # uint16
    values: Array

    def times(self, factors: Array) -> Array:
        """For each feature, the sum of its values times their classes' factors."""
        sums = np.empty(len(self.offsets) - 1, self.values.dtype)
        for features, cells, owners in blocks(self.offsets):
            products = self.values[cells] * factors.take(self.classes[cells])
            sums[features] = np.bincount(owners, products, features.stop - features.start)
        return sums

    def column(self, label: int) -> Array:
        """Every feature's value for one class."""
        cells, column = np.flatnonzero(self.classes == label), np.zeros(len(self.offsets) - 1)
        column[self.offsets.searchsorted(cells, side="right") - 1] = self.values[cells]
        return column


class Weights:
    """Cells for the distinct keys of an `Index`, laid out for scoring."""

    def __init__(self, index: Index, cells: Cells, classes: int | None) -> None:
        """With the number of ``classes``, sums may be off by a constant for each row."""
        self._kernel: Callable[[Array, Array, Any, Array], None]
        self._table: Array | Cells
        if classes == 2:
            # Only the difference counts, and one number is read far faster than a run of cells.
            contrasts = cells.times(np.array([-1.0, 1.0]))
            self._kernel, self._table = _add_contrasts, index.by_slot(contrasts, np.float32)
        else:
            offsets = index.slot_offsets(cells.offsets)
            self._kernel, self._table = _add_cells, cells._replace(offsets=offsets)

    def add_up(self, slots: Array, offsets: Array, scores: Array) -> None:
        """Add to each row of ``scores`` its features' weights."""
        self._kernel(slots, offsets, self._table, scores)


@kernel(microseconds=0.4)
def _add_contrasts(slots: Array, offsets: Array, contrasts: Array, scores: Array) -> None:
    last = len(slots) - 1
    for row in range(len(offsets) - 1):
        total = 0.0
        for index in range(offsets[row], offsets[row + 1]):
            prefetch(contrasts, slots[u64(min(index + LOOKAHEAD, last))])
            total += contrasts[slots[u64(index)]]
        scores[row, 1] += total


@helper
def cells_at(slots: Array, index: int, cells: Cells) -> tuple[int, int, int]:
    """Where the cells of ``slots[index]`` start and end, and where those wanted soon start."""
    last = len(slots) - 1
    prefetch(cells.offsets, slots[u64(min(index + 2 * LOOKAHEAD, last))])
    soon = cells.offsets[slots[u64(min(index + LOOKAHEAD, last))]]
    prefetch(cells.classes, soon)
    prefetch(cells.values, soon)
    slot = slots[u64(index)]
    return cells.offsets[slot], cells.offsets[u64(slot + 1)], soon


@kernel(microseconds=2.5)
def _add_cells(slots: Array, offsets: Array, cells: Cells, scores: Array) -> None:
    for row in range(len(offsets) - 1):
        for index in range(offsets[row], offsets[row + 1]):
            start, end, _ = cells_at(slots, index, cells)
            if end - start == scores.shape[1]:  # as common words are; this loop is vectorised
                for label in range(scores.shape[1]):
                    scores[row, label] += cells.values[u64(start + label)]
            else:
                for cell in range(start, end):
                    scores[row, cells.classes[u64(cell)]] += cells.values[u64(cell)]
