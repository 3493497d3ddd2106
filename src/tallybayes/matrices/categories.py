"""Columns of category numbers: reading them, and counting them as one column for each category."""

import warnings
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, offsets_of, ranges
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel, u64
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.matrix import Matrix, Sparse, check_finite, check_not_negative
from tallybayes.matrices.sums import Sums

# Every number up to a column's highest has a cell for each class, so a stray one fills memory.
MAX_CELLS = 250_000_000
# A few different fractions are categories by another name, which rounding would merge. This many
# are measurements, and scikit-learn's estimator checks require that those be rounded down.
_FEWEST_MEASUREMENTS = 8


class CategoryCounts(NamedTuple):
    weights: Array  # of each class's rows
    cells: Array  # by class and category, with the features' categories laid end to end
    sizes: Array  # each feature's number of categories

    @classmethod
    def of(cls, examples: Examples, classes: int) -> "CategoryCounts":
        sizes = check_sizes(_highest(examples) + 1, classes)
        offsets = offsets_of(sizes)
        shape = classes, int(offsets[-1])
        return cls(*Sums.of(examples, shape, lambda chunk: one_hot(chunk, offsets)[0]), sizes)

    def plus(self, other: "CategoryCounts") -> "CategoryCounts":
        sizes = np.maximum(self.sizes, other.sizes)
        return CategoryCounts(*self.padded(sizes).plus(other.padded(sizes)), sizes)

    def minus(self, other: "CategoryCounts") -> "CategoryCounts":
        """A feature's highest categories go with their last rows, as if never seen."""
        sizes = np.maximum(self.sizes, other.sizes)
        weights, cells = self.padded(sizes).minus(other.padded(sizes))
        starts = offsets_of(sizes)[:-1]
        categories = ranges(np.zeros_like(sizes), sizes)
        sizes = np.maximum.reduceat(categories * cells.any(axis=0), starts) + 1
        return CategoryCounts(weights, cells.take(ranges(starts, sizes), axis=1), sizes)

    def padded(self, sizes: Array) -> Sums:
        """The counts, with room for more categories."""
        if np.array_equal(sizes, self.sizes):
            return Sums(self.weights, self.cells)
        offsets = offsets_of(sizes)
        cells = np.zeros((len(self.weights), offsets[-1]))
        cells[:, ranges(offsets[:-1], self.sizes)] = self.cells
        return Sums(self.weights, cells)


def check_sizes(sizes: Array, classes: int) -> Array:
    if sizes.sum(dtype=np.float64) * classes > MAX_CELLS:
        raise Error(
            f"feature {sizes.argmax()} would have {sizes.max():,.0f} categories, which is too "
            "many: number them from 0 up"
        )
    return sizes.astype(np.int64)


def check_categories(values: Array) -> None:
    check_not_negative(values, "CategoricalNB")
    check_finite(values)


def warn_of_fractions() -> None:
    warnings.warn("categories should be whole numbers; fractions were rounded down", stacklevel=2)


def one_hot(chunk: Matrix, offsets: Array) -> tuple[Sparse, bool]:
    """A 1 in the column of each category that has one, and whether any value had a fraction."""
    values = chunk.values
    ones, columns = np.empty(values.size, np.uint8), np.empty(values.size, np.int32)
    _place.expect(values.size)
    has_fractions = _place(values, offsets, ones, columns)
    rows = np.arange(0, values.size + 1, values.shape[1])
    return Sparse(ones, columns, rows, int(offsets[-1])), has_fractions


def _highest(examples: Examples) -> Array:
    """Each column's highest category, in rows that have some weight."""

    def survey(share: Examples) -> tuple[Array, Array]:
        values = share.matrix.values
        check_categories(values)
        highest, fractions = np.zeros(values.shape[1]), np.zeros(values.shape[1])
        _survey.expect(values.size)
        _survey(values, share.row_weights(), highest, fractions)
        return highest, fractions

    highest, fractions = np.max(examples.map_shares(survey, 0), axis=0)
    for feature in np.flatnonzero(fractions):
        if len(np.unique(examples.matrix.values[:, feature])) < _FEWEST_MEASUREMENTS:
            raise Error(
                f"feature {feature} holds fractions, but categories must be whole numbers, "
                "as OrdinalEncoder gives"
            )
    if fractions.any():
        warn_of_fractions()
    return np.floor(highest)


@kernel(microseconds=0.6)
def _survey(values: Array, weights: Array, highest: Array, fractions: Array) -> None:
    for row in range(len(values)):
        if weights[row] > 0:
            for feature in range(values.shape[1]):
                value = values[row, feature]
                highest[feature] = max(highest[feature], value)
                capped = min(value, MAX_CELLS)
                fractions[feature] = max(fractions[feature], capped - int(capped))


@kernel(microseconds=0.7)
def _place(values: Array, offsets: Array, ones: Array, columns: Array) -> bool:
    rows, features = values.shape
    has_fractions = False
    for row in range(rows):
        for feature in range(features):
            value = min(values[row, feature], MAX_CELLS)
            has_fractions |= int(value) != value
            column, cell = offsets[feature] + int(value), u64(row * features + feature)
            is_known = column < offsets[feature + 1]
            ones[cell], columns[cell] = is_known, column * is_known
    return has_fractions
