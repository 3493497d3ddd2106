"""Four ways to keep some probability back for what a class has never shown.

Counts come as flat arrays of what was seen. ``contexts`` says which distribution each belongs
to, and ``lower`` gives its probability in the simpler distribution that is fallen back on.
"""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array

# Gale and Sampson trust the raw estimate while it is this many deviations from the smooth one.
_SIGNIFICANT = 1.96
_INTERPOLATION_SHARE = 0.5
# Katz takes counts above this at face value.
_RELIABLE_COUNT = 5
# Where no count is discounted, unseen words would otherwise get nothing.
_LEAST_RESERVE = 0.001
_ROUNDING = 1e-9


def lidstone(counts: Array | float, totals: Array, alpha: float, outcomes: float) -> Array:
    """Log probabilities with ``alpha`` added to every count; ``alpha=1`` is Laplace smoothing."""
    return np.log(counts + alpha) - np.log(totals + alpha * outcomes)


class GoodTuring(NamedTuple):
    probabilities: Array
    unseen: float  # the share of all that was not seen, together
    slope: float  # of the line through the log frequencies of log counts


def good_turing(counts: Array) -> GoodTuring:
    """Simple Good-Turing (Gale and Sampson, 1995) for one distribution."""
    if not len(counts):
        return GoodTuring(counts, 1.0, 0.0)
    levels, places, sizes = np.unique(_whole(counts), return_inverse=True, return_counts=True)
    total, singletons = levels @ sizes, sizes[0] * (levels[0] == 1)
    # With no singletons, or nothing else, one side would get no probability at all.
    unseen = np.clip(singletons, 0.5, total - 0.5) / total
    adjusted, slope = _adjusted_counts(levels, sizes) if len(levels) > 1 else (levels, 0.0)
    return GoodTuring((1 - unseen) * adjusted[places] / (adjusted @ sizes), float(unseen), slope)


def _adjusted_counts(levels: Array, sizes: Array) -> tuple[Array, float]:
    # A count among gaps stands for its neighbourhood, so its frequency is spread over that.
    neighbours = np.concatenate([[0], levels, [2 * levels[-1] - levels[-2]]])
    spread = 2 * sizes / (neighbours[2:] - neighbours[:-2])
    x, y = np.log(levels) - np.log(levels).mean(), np.log(spread)
    slope = float((x * y).sum() / (x * x).sum())
    smooth = levels * (1 + 1 / levels) ** (slope + 1)
    above = np.append(sizes[1:] * (np.diff(levels) == 1), 0) / sizes
    raw = (levels + 1) * above
    deviation = (levels + 1) * np.sqrt(above / sizes * (1 + above))
    is_raw = np.logical_and.accumulate(
        (above > 0) & (np.abs(raw - smooth) > _SIGNIFICANT * deviation)
    )
    return np.where(is_raw, raw, smooth), slope


class BackOff(NamedTuple):
    """What was not seen in a context gets that context's weight times its lower probability."""

    probabilities: Array
    weights: Array


def interpolate(counts: Array, contexts: Array, size: int, lower: Array) -> BackOff:
    """Jelinek-Mercer: a fixed mixture with the lower distribution, in each of ``size`` contexts."""
    totals = np.bincount(contexts, counts, size)
    mixed = (1 - _INTERPOLATION_SHARE) * counts / totals[contexts] + _INTERPOLATION_SHARE * lower
    return BackOff(mixed, np.where(totals > 0, _INTERPOLATION_SHARE, 1.0))


def katz(counts: Array, contexts: Array, size: int, lower: Array, discounts: Array) -> BackOff:
    """Katz back-off: what the discounts free goes to the unseen, in their lower proportions."""
    seen = discounts * counts / np.bincount(contexts, counts, size)[contexts]
    kept, room = np.bincount(contexts, seen, size), 1 - np.bincount(contexts, lower, size)
    reserve = np.where(room > _ROUNDING, np.maximum(1 - kept, _LEAST_RESERVE), 0)
    weights = np.divide(reserve, room, out=np.ones(size), where=reserve > 0)
    return BackOff(seen * ((1 - reserve)[contexts] / kept[contexts]), weights)


def katz_discounts(counts: Array, groups: Array) -> Array:
    """Good-Turing's discount of each small count, from the frequencies of counts in its group."""
    width = _RELIABLE_COUNT + 3  # a column for 0, those up to one more, and the rest
    levels = np.minimum(_whole(counts), width - 1).astype(np.int64)
    sizes = np.bincount(groups * width + levels, minlength=(groups.max(initial=0) + 1) * width)
    masses = sizes.reshape(-1, width) * np.arange(width)
    table, small = np.ones(masses.shape), slice(1, _RELIABLE_COUNT + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        reliable = masses[:, [_RELIABLE_COUNT + 1]] / masses[:, [1]]
        table[:, small] = (masses[:, 2 : _RELIABLE_COUNT + 2] / masses[:, small] - reliable) / (
            1 - reliable
        )
    # Few or gappy counts give nonsense, and then go undiscounted.
    return np.where((table > 0) & (table <= 1), table, 1)[groups, levels]


def _whole(counts: Array) -> Array:
    """Sample weights make fractions, and frequencies of counts need whole ones."""
    return np.maximum(np.rint(counts), 1)
