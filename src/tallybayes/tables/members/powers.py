"""The sums that the naive model's bell curves come from.

They are kept in two doubles each, about 32 digits. So they need no shift, add up in any order, and
survive unlearning an outlier a trillion times the size of the rest.
"""

from typing import Any, NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, split_rows
from tallybayes.core.errors import Error
from tallybayes.core.kernels import helper, kernel
from tallybayes.core.threads import parallel_map
from tallybayes.tables.members.smoothing import LEAST

# A larger number, infinity included, counts as missing: its square could overflow.
LARGEST = 1e100
_SPLITTER = float((1 << 27) + 1)
_ROUNDING = 1e-30
_SHARE_NUMBERS = 100_000
PRECISION = 1e-6  # that unlearning must leave a variance with
# A spread below this part of the mean is beyond what a double can show.
RESOLUTION = 1e-24


class Powers(NamedTuple):
    """Weighted sums by column and class. Each is a high part plus a low one."""

    counts: Array
    not_zero: Array
    sums: Array
    sums_low: Array
    squares: Array
    squares_low: Array

    @classmethod
    def of(
        cls, numbers: Array, labels: Array, weights: Array, classes: int, n_jobs: int | None
    ) -> "Powers":
        _add_powers.expect(numbers.size)

        def of_columns(columns: Array) -> "Powers":
            powers = cls(*np.zeros((len(cls._fields), len(columns), classes)))
            if columns.size:
                _add_powers(labels, weights, columns, powers)
            return powers

        if numbers.size <= _SHARE_NUMBERS:
            return of_columns(numbers)
        shares = split_rows(np.arange(len(numbers) + 1) * len(labels), _SHARE_NUMBERS)
        parts = parallel_map(of_columns, [numbers[share] for share in shares], n_jobs)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def plus(self, other: "Powers", sign: int) -> "Powers":
        other = Powers(*(sign * part for part in other))
        counts, not_zero = self.counts + other.counts, self.not_zero + other.not_zero
        sums = _add(self.sums, self.sums_low, other.sums, other.sums_low)
        squared = _add(self.squares, self.squares_low, other.squares, other.squares_low)
        total = Powers(counts, not_zero, *(part * (not_zero != 0) for part in (*sums, *squared)))
        if sign < 0 and (counts >= 0).all():
            noise, squares = _ROUNDING * self.squares.sum(axis=1), total.squares.sum(axis=1)
            enough = np.maximum(PRECISION * total.overall()[1], RESOLUTION * squares)
            if ((noise > enough) & (not_zero.sum(axis=1) > 0)).any():
                raise Error(
                    "these rows are so much larger than the rest that unlearning them would leave "
                    "only rounding error: fit the model again without them"
                )
        return total

    @property
    def is_possible(self) -> Array:
        """By class: whether some rows could have these sums."""
        slack = PRECISION * self.overall()[1][:, None] + 1e3 * RESOLUTION * np.abs(self.squares)
        is_sound = (self.not_zero >= 0) & (self.not_zero <= self.counts)
        return np.logical_and.reduce(is_sound & (self.moments()[1] >= -slack))

    def moments(self) -> tuple[Array, Array]:
        """The means, and the sums of squared distances from them."""
        counts = np.where(self.counts > 0, self.counts, np.inf)
        means = self.sums / counts
        product, error = _multiply(means, self.counts)
        rest = (self.sums - product - error + self.sums_low) / counts
        product, error = _multiply(self.sums, means)
        error += self.sums * rest + self.sums_low * means
        return means + rest, _add(self.squares, self.squares_low, -product, -error)[0]

    def overall(self) -> tuple[Array, Array]:
        """`moments` by column, over all classes."""
        means, squares = self.moments()
        if not means.shape[1]:
            return np.zeros(len(means)), np.zeros(len(means))
        # Measured from one class's mean, a constant column comes to exactly 0.
        origin = np.take_along_axis(means, self.counts.argmax(axis=1)[:, None], axis=1)
        shift = (self.counts * (means - origin)).sum(axis=1) / self.counts.sum(axis=1).clip(LEAST)
        between = self.counts * np.square(means - origin - shift[:, None])
        return origin[:, 0] + shift, (squares + between).sum(axis=1)


@helper
def _add(high: Any, low: Any, other_high: Any, other_low: Any) -> tuple[Any, Any]:
    """Knuth's exact sum, with the low parts folded in. It takes numbers or whole arrays."""
    total = high + other_high
    taken = total - high
    error = (high - (total - taken)) + (other_high - taken) + low + other_low
    rounded = total + error
    return rounded, error - (rounded - total)


@helper
def _multiply(left: Any, right: Any) -> tuple[Any, Any]:
    """Dekker's exact product: the rounded one, and its error."""
    left_high = left * _SPLITTER - (left * _SPLITTER - left)
    right_high = right * _SPLITTER - (right * _SPLITTER - right)
    left_low, right_low, product = left - left_high, right - right_high, left * right
    error = left_high * right_high - product + left_high * right_low + left_low * right_high
    return product, error + left_low * right_low


@kernel(microseconds=4)
def _add_powers(labels: Array, weights: Array, numbers: Array, out: Powers) -> None:
    for column in range(len(numbers)):
        for row in range(len(labels)):
            value, weight, at = numbers[column, row], weights[row], (column, labels[row])
            if abs(value) <= LARGEST:
                high, low = _multiply(value, weight)
                square, error = _multiply(high, value)
                out.counts[at] += weight
                out.not_zero[at] += weight * (value != 0)
                out.sums[at], out.sums_low[at] = _add(out.sums[at], out.sums_low[at], high, low)
                out.squares[at], out.squares_low[at] = _add(
                    out.squares[at], out.squares_low[at], square, error + low * value
                )
