"""The naive model's densities for numbers: a bell curve, or a kernel estimate."""

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import kernel
from tallybayes.tables.members.powers import LARGEST, PRECISION, RESOLUTION, Powers
from tallybayes.tables.members.smoothing import LEAST

# A class whose values are all alike has no variance, so it gets this part of the column's.
_FLOOR = 1e-3


class Bells:
    """Gaussian densities, by column and class."""

    def __init__(self, powers: Powers, ddof: int) -> None:
        (means, squares), (mean, total) = powers.moments(), powers.overall()
        overall = (total / powers.counts.sum(axis=1).clip(LEAST))[:, None]
        self._is_telling = overall > np.maximum(RESOLUTION * mean[:, None] ** 2, LEAST)
        overall = np.where(self._is_telling, overall, 1)
        variances = squares / np.where(powers.counts > ddof, powers.counts - ddof, np.inf)
        variances = np.where(variances > RESOLUTION * overall, variances, _FLOOR * overall)
        # One row says nothing about a class's spread, and none says nothing of its mean.
        self.variances = np.where(
            (powers.counts > 1) | (squares > PRECISION * overall), variances, overall
        )
        self.means = np.where(powers.counts > 0, means, mean[:, None])

    def term(self, numbers: Array) -> Array:
        term = np.zeros((numbers.shape[1], self.means.shape[1]))
        heights = -0.5 * np.log(2 * np.pi * self.variances) * self._is_telling
        _add_bells.expect(numbers.size * term.shape[1])
        _add_bells(
            term, numbers, self.means, self._is_telling / np.sqrt(2 * self.variances), heights
        )
        return term


def kernel_logs(counts: Array, cuts: Array) -> Array:
    """Log densities by bin and class: a bell on every value, as wide as Silverman's rule says."""
    filled, logs = np.flatnonzero(counts.any(axis=1)), np.zeros(counts.shape)
    if len(filled) < 2:
        return logs
    unit = np.abs(cuts).max()  # so that no square overflows
    edges = np.concatenate([cuts[:1], cuts, cuts[-1:]]) / unit
    centres = (edges[1:] + edges[:-1]) / 2
    values, pooled = centres[filled], counts[filled].sum(axis=1)

    def deviation(masses: Array) -> float:
        return float(np.sqrt(np.cov(values, aweights=masses, ddof=0)))

    overall = deviation(pooled)
    for label, masses in enumerate(counts[filled].T):
        masses = masses if masses.any() else pooled
        spread = deviation(masses) if masses.sum() > 1 else overall
        width = max(0.9 * spread * max(masses.sum(), 1) ** -0.2, _FLOOR**0.5 * overall)
        own = np.flatnonzero(masses)
        exponents = -0.5 * np.square((centres[:, None] - values[own]) / width)
        highest = exponents.max(axis=1)
        sums = (np.exp(exponents - highest[:, None]) * masses[own]).sum(axis=1) / masses.sum()
        logs[:, label] = highest + np.log(sums / (width * np.sqrt(2 * np.pi))) - np.log(unit)
    return logs


@kernel(microseconds=0.5)
def _add_bells(term: Array, numbers: Array, means: Array, scales: Array, heights: Array) -> None:
    rows, classes = term.shape
    for column in range(len(numbers)):
        for row in range(rows):
            value = numbers[column, row]
            if abs(value) <= LARGEST:
                for label in range(classes):
                    distance = min(
                        abs(value - means[column, label]) * scales[column, label], LARGEST
                    )
                    term[row, label] += heights[column, label] - distance * distance
