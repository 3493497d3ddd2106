"""The categories that share one slot in the count tables: which of them a cell is.

P(value | class) = P(the shared slot | class) * P(value | that slot, class). So the tables keep
their size however many categories come, and each category still has counts of its own.
"""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_CATEGORY_CELLS
from tallybayes.tables.members.own import Own
from tallybayes.tables.members.smoothing import LEAST


class RareCounts(NamedTuple):
    values: tuple[str, ...]  # sorted
    counts: Array  # by value and class

    @classmethod
    def of(
        cls, values: tuple[str, ...], places: Array, labels: Array, weights: Array, classes: int
    ) -> "RareCounts":
        if not values:
            return cls(values, np.zeros((0, classes)))
        _check_size(len(values), classes)
        cells = (places + 1) * classes + labels  # the first row of cells takes the common values
        counts = np.bincount(cells, weights, (len(values) + 1) * classes)
        return cls(values, counts.reshape(-1, classes)[1:])

    def plus(self, other: "RareCounts", sign: int) -> "RareCounts":
        if not other.values:
            return self
        values = sorted({*self.values, *other.values})
        _check_size(len(values), self.counts.shape[1])
        places = {value: place for place, value in enumerate(values)}
        counts = np.zeros((len(values), self.counts.shape[1]))
        counts[[places[value] for value in self.values]] = self.counts
        counts[[places[value] for value in other.values]] += sign * other.counts
        kept = np.flatnonzero(counts.any(axis=1))
        return RareCounts(tuple(values[place] for place in kept.tolist()), counts[kept])


def _check_size(values: int, classes: int) -> None:
    if values * classes > MAX_CATEGORY_CELLS:
        raise Error(
            f"a column has {values:,} categories, and there are {classes:,} classes; "
            f"the limit for their product is {MAX_CATEGORY_CELLS:,}"
        )


class Rare:
    def __init__(self, counts: Array, imaginary: Array) -> None:
        self._counts, self._imaginary = counts, imaginary
        self._totals = counts.sum(axis=0) + imaginary * len(counts)

    def term(self, places: Array, own: Own | None) -> Array:
        """By row and class; 0 for a row whose value is not one of these."""
        rows = np.flatnonzero(places >= 0)
        counts, totals = self._counts[places[rows]], self._totals
        if own:
            taken = np.zeros_like(counts)
            taken[np.arange(len(rows)), own.labels[rows]] = own.weights[rows]
            counts, totals = np.maximum(counts - taken, 0), totals - taken
        even = np.full(counts.shape, 1 / len(self._counts))
        shares = np.divide(counts + self._imaginary, totals, out=even, where=totals > 0)
        term = np.zeros((len(places), len(self._totals)))
        term[rows] = np.log(np.maximum(shares, LEAST))
        if own:
            term[rows[~counts.any(axis=1)]] = 0  # without its own row, the value is unseen
        return term
