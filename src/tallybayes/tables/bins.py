"""Cutting numbers into bins."""

import math
from collections.abc import Sequence

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.kernels import kernel, u64

# Not quite a half, so that a new value never falls on a cut, where its unit would pick its side.
_BETWEEN = 0.500_001
_BLOCK = 1024


def boundaries(masses: Array, bins: int) -> Array:
    """After which of some ordered values to cut, so that the bins weigh most nearly the same."""
    if len(masses) <= bins:
        return np.arange(len(masses) - 1)
    below = np.cumsum(masses)
    wanted = below[-1] * np.arange(1, bins) / bins
    nearest = ((below[:-2] + below[1:-1]) / 2).searchsorted(wanted)
    return nearest[run_offsets(nearest)[:-1]]


def equal_frequency(values: Array, masses: Array, bins: int) -> tuple[Array, Array]:
    """The cuts between some distinct, ordered values, and the mass of each bin."""
    if not len(values):
        return np.empty(0), np.ones(1)
    after = boundaries(masses, bins)
    lower, upper = values[after], values[after + 1]
    cuts = lower * (1 - _BETWEEN) + upper * _BETWEEN
    cuts = np.where((lower <= cuts) & (cuts < upper), cuts, lower)
    return cuts, np.add.reduceat(masses, np.append(0, after + 1))


def padded(cuts: Sequence[float]) -> Array:
    """The cuts, made up to a power of two with infinities, for `find_bins`."""
    return np.array([*cuts, *[np.inf] * ((1 << len(cuts).bit_length()) - len(cuts))])


@kernel(microseconds=2)
def find_bins(values: Array, cuts: Array, steps: int, gap: int, bins: Array) -> None:
    """Each value's bin among ``2 ** steps`` `padded` cuts, or ``gap`` if it is missing."""
    for start in range(0, len(values), _BLOCK):
        end = min(start + _BLOCK, len(values))
        for row in range(start, end):
            bins[u64(row)] = 0
        # A step of the search for many rows at a time, with no branch that could not be foreseen.
        for step in range(steps - 1, -1, -1):
            for row in range(start, end):
                low = bins[u64(row)]
                is_above = cuts[u64(low + (1 << step) - 1)] < values[u64(row)]
                bins[u64(row)] = low + (int(is_above) << step)
        for row in range(start, end):
            if math.isnan(values[u64(row)]):
                bins[u64(row)] = gap
