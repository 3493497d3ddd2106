"""Means and spreads by class and column: the state of the Gaussian model."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.matrix import refuse_overflow
from tallybayes.matrices.sums import NEVER_LEARNED, subtract

# What one subtraction may lose, as a part of the larger number.
_ROUNDING = 8 * np.finfo(np.float64).eps
# Unlearning must leave a variance right to this part of itself, or of the widest column's.
_PRECISION = 1e-6
_PRECISION_OF_WIDEST = 1e-9
# `Moments.noise` is an estimate, so only a far larger discrepancy proves anything.
_MARGIN = 1e4


class Moments(NamedTuple):
    weights: Array  # of each class's rows
    means: Array  # by class and column, like the rest
    squares: Array  # the sums of squared distances from the means
    noise: Array  # how much of `squares` unlearning has left in doubt

    @classmethod
    def of(cls, examples: Examples, classes: int) -> "Moments":
        shape = classes, examples.matrix.shape[1]

        def measure(share: Examples) -> Moments:
            values, weights = share.matrix.values, np.zeros(classes)
            shifts, sums, squares = np.zeros(shape), np.zeros(shape), np.zeros(shape)
            _add_powers.expect(values.size)
            rows = values, share.labels, share.row_weights()
            _choose_shifts(*rows, np.zeros(classes), shifts)
            _add_powers(*rows, shifts, weights, sums, squares)
            if not np.isfinite(squares).all():
                refuse_overflow(values)
            drifts = _per_weight(sums, weights)
            squares = np.maximum(squares - sums * drifts, 0)
            return cls(weights, shifts + drifts, squares, np.zeros(shape))

        return reduce(cls.plus, examples.map_shares(measure, 4 * shape[0] * shape[1]))

    @property
    def variances(self) -> Array:
        return _per_weight(self.squares, self.weights)

    @property
    def widest_variance(self) -> float:
        """The largest variance of a column, over the rows of all classes."""
        if not (total := self.weights.sum()):
            return 0.0
        shares = self.weights[:, None] / total
        # Measured from one class's means, a constant column comes to exactly 0.
        gaps = self.means - self.means[self.weights.argmax()]
        gaps -= (shares * gaps).sum(axis=0)
        return float((self.squares / total + shares * gaps**2).sum(axis=0).max())

    def plus(self, other: "Moments") -> "Moments":
        weights, gaps = self.weights + other.weights, other.means - self.means
        steps = gaps * _per_weight(other.weights[:, None], weights)
        with np.errstate(over="ignore"):  # the model refuses what is not finite
            squares = self.squares + other.squares + self.weights[:, None] * gaps * steps
        return Moments(weights, self.means + steps, squares, self.noise + other.noise)

    def minus(self, other: "Moments") -> "Moments":
        weights, gaps = subtract(self.weights, other.weights), self.means - other.means
        steps, is_live = gaps * _per_weight(other.weights[:, None], weights), weights[:, None] > 0
        squares = self.squares - other.squares - self.weights[:, None] * gaps * steps
        # The means are rounded too, which tells when they are far from 0.
        scale = self.squares + self.weights[:, None] * np.abs(steps * self.means)
        noise = self.noise + _ROUNDING * scale * (other.weights[:, None] > 0)
        # A class that is emptied must have had these very moments. No other may go below 0.
        doubt = _MARGIN * (noise + _ROUNDING * self.weights[:, None] * self.means**2 * ~is_live)
        leftover = np.abs(squares) + self.weights[:, None] * gaps**2
        if (np.where(is_live, -squares, leftover) > doubt).any():
            raise Error(NEVER_LEARNED)
        squares[squares <= noise] = 0
        left = Moments(weights, *(part * is_live for part in (self.means + steps, squares, noise)))
        left._check_precise()
        return left

    def _check_precise(self) -> None:
        allowed = _PRECISION * self.variances + _PRECISION_OF_WIDEST * self.widest_variance
        is_one_row = self.weights.sum() == 1 and not self.squares.any()
        if not is_one_row and (_per_weight(self.noise, self.weights) > allowed).any():
            raise Error(
                "these rows spread so much wider than the rest that unlearning them would leave "
                "only rounding error: fit the model again without them"
            )


def _per_weight(table: Array, weights: Array) -> Array:
    """Each class's row over its weight, or 0 for a class that has none."""
    return table / np.where(weights > 0, weights, np.inf)[:, None]


@kernel(microseconds=0.1)
def _choose_shifts(
    values: Array, labels: Array, weights: Array, heaviest: Array, shifts: Array
) -> None:
    """Each class's heaviest row. Squares taken around it stay small enough not to cancel."""
    for row in range(len(labels)):
        label = labels[row]
        if weights[row] > heaviest[label]:
            heaviest[label] = weights[row]
            for column in range(values.shape[1]):
                shifts[label, column] = values[row, column]


@kernel(microseconds=0.4)
def _add_powers(
    values: Array,
    labels: Array,
    weights: Array,
    shifts: Array,
    totals: Array,
    sums: Array,
    squares: Array,
) -> None:
    for row in range(len(labels)):
        label, weight = labels[row], weights[row]
        totals[label] += weight
        for column in range(values.shape[1]):
            distance = values[row, column] - shifts[label, column]
            sums[label, column] += weight * distance
            squares[label, column] += weight * distance * distance
