"""Logarithms of smoothed shares, which stay meaningful when ``alpha`` is 0."""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array


class Logs(NamedTuple):
    """The numbers ``finite + zeros * log(0)``, in the limit as ``alpha`` falls to 0.

    Keeping the parts apart spares ``0 * log(0)``, and still ranks classes that are all impossible.
    """

    finite: Array
    zeros: Array | None = None

    def values(self) -> Array:
        if self.zeros is None:
            return self.finite
        return np.where(self.zeros == 0, self.finite, np.copysign(np.inf, -self.zeros))


def log_ratios(smoothed: Array, totals: Array, outcomes: Array | int) -> Logs:
    """``log(smoothed / totals)``, reusing ``smoothed``. A total of 0 favours no outcome."""
    zeros = None
    if smoothed.min() == 0:
        is_zero = smoothed == 0
        zeros = (is_zero & (totals > 0)).astype(np.float64)
        smoothed[is_zero] = 1
        totals = np.where(totals > 0, totals, outcomes)
    np.log(smoothed, out=smoothed)
    smoothed -= np.log(totals)
    return Logs(smoothed, zeros)


def log_row_shares(smoothed: Array) -> Logs:
    return log_ratios(smoothed, smoothed.sum(axis=1, keepdims=True), smoothed.shape[1])
