"""Cutting numbers into bins."""

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import kernel, u64

# Not quite a half, so that a new value never falls on a cut, where its unit would pick its side.
_BETWEEN = 0.500_001


def boundaries(masses: Array, bins: int) -> Array:
    """After which of some ordered values to cut, so that the bins weigh most nearly the same."""
    if len(masses) <= bins:
        return np.arange(len(masses) - 1)
    below = np.cumsum(masses)
    wanted = below[-1] * np.arange(1, bins) / bins
    return np.unique(((below[:-2] + below[1:-1]) / 2).searchsorted(wanted))


def equal_frequency(values: Array, masses: Array, bins: int) -> tuple[Array, Array]:
    """The cuts between some distinct, ordered values, and the mass of each bin."""
    if not len(values):
        return np.empty(0), np.ones(1)
    after = boundaries(masses, bins)
    lower, upper = values[after], values[after + 1]
    cuts = lower * (1 - _BETWEEN) + upper * _BETWEEN
    cuts = np.where((lower <= cuts) & (cuts < upper), cuts, lower)
    return cuts, np.add.reduceat(masses, np.append(0, after + 1))


@kernel(microseconds=2)
def find_bins(values: Array, cuts: Array, bins: Array) -> None:
    """Each value's bin. A missing value gets the one after the last."""
    for row in range(len(values)):
        value, low, size = values[row], 0, len(cuts)
        while size > 1:  # without a branch on the value, which could not be foreseen
            half = size >> 1
            low += half * (cuts[u64(low + half - 1)] < value)
            size -= half
        if size:
            low += cuts[u64(low)] < value
        bins[row] = low if value == value else len(cuts) + 1
