"""The blend's members for numbers, which see what bins cannot: smooth trends and slants.

They are a Gaussian with pooled variances, linear discriminant analysis, and a Student t with a
covariance for each class. All read standardised numbers, in which a gap is the mean.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.tables.members.own import Own

TERMS = 3

_FREEDOM = 10.0
_POOLED_ROWS = 10.0  # each class's covariance has so many imaginary rows with the pooled one
_RIDGE = 0.001
_LEAST_LEFT = 1e-6  # of a determinant, after a row has been left out


class Products(NamedTuple):
    """Weighted sums, whose last axis is the class."""

    sums: Array
    squares: Array
    pairs: Array  # of the correlated numbers

    @classmethod
    def of(
        cls, numbers: Array, correlated: list[int], labels: Array, weights: Array, classes: int
    ) -> "Products":
        sums, squares = np.zeros((2, len(numbers), classes))
        pairs = np.zeros((len(correlated), len(correlated), classes))
        if numbers.size:
            order = np.argsort(labels, kind="stable")
            numbers, weights = numbers.take(order, axis=1), weights[order]
            np.copyto(numbers, 0, where=np.isnan(numbers))
            offsets = run_offsets(labels := labels[order]).tolist()
            some = slice(None) if len(correlated) == len(numbers) else correlated
            for start, end in pairwise(offsets):
                own, label = numbers[:, start:end], labels[start]
                weighted = own * weights[start:end]
                sums[:, label] = weighted.sum(axis=1)
                squares[:, label] = np.einsum("ij,ij->i", weighted, own)
                pairs[:, :, label] = weighted[some] @ own[some].T
        return cls(sums, squares, pairs)


class Gaussians:
    def __init__(self, products: Products, sizes: Array, correlated: list[int]) -> None:
        """``sizes`` are the weights of the classes."""
        self._sizes, self._correlated = sizes, correlated
        self._rows = max(sizes.sum(), 1.0)
        means = products.sums / np.where(sizes > 0, sizes, 1)
        within = np.maximum(products.squares - products.sums * means, 0).sum(axis=1)
        self._deviations = np.sqrt(within / self._rows + _RIDGE)
        self._plain_means = means.T / self._deviations

        means = means[correlated].T
        ridge = _RIDGE * np.eye(len(correlated))
        scatters = products.pairs.transpose(2, 0, 1) - sizes[:, None, None] * (
            means[:, :, None] * means[:, None, :]
        )
        pooled = scatters.sum(axis=0) / self._rows
        self._whitener = _whiteners(pooled + ridge)[0]
        self._white_means = means @ self._whitener
        covariances = (scatters + _POOLED_ROWS * pooled) / (sizes + _POOLED_ROWS)[:, None, None]
        whiteners, self._log_determinants = _whiteners(covariances + ridge)
        self._class_means = np.einsum("ci,cij->cj", means, whiteners)
        self._whiteners = np.concatenate(whiteners, axis=1)

        # A row of means is not neutral, so a gap takes back its share of what such a row scores.
        telling = np.square(self._plain_means[:, correlated]).T @ sizes + _LEAST_LEFT
        self._shares = telling / telling.sum()
        origin = np.zeros((1, len(correlated)))
        self._at_origin = self._linear(origin, None), self._student(origin, None)

    def terms(self, numbers: Array, own: Own | None) -> list[Array]:
        """Each by row and class."""
        is_gap = np.isnan(numbers.T)
        has_gaps = is_gap.any()
        rows = np.where(is_gap, 0, numbers.T) if has_gaps else numbers.T
        some = rows[:, self._correlated]
        plain = _nearness(rows / self._deviations, self._plain_means, self._sizes, own, np.inf)
        terms = [plain, self._linear(some, own), self._student(some, own)]
        if has_gaps:
            plain += is_gap @ np.square(self._plain_means).T / 2
            unknown = is_gap[:, self._correlated] @ self._shares
            for term, at_origin in zip(terms[1:], self._at_origin, strict=True):
                term -= unknown[:, None] * at_origin
        return terms

    def _linear(self, rows: Array, own: Own | None) -> Array:
        return _nearness(rows @ self._whitener, self._white_means, self._sizes, own, self._rows)

    def _student(self, rows: Array, own: Own | None) -> Array:
        classes, width = self._class_means.shape
        gaps = (rows @ self._whiteners).reshape(len(rows), classes, width)
        gaps -= self._class_means
        distances = np.einsum("rcj,rcj->rc", gaps, gaps)
        logs = np.broadcast_to(self._log_determinants, distances.shape)
        if own:  # by a downdate of rank one
            at, logs, sizes = (
                (np.arange(len(rows)), own.labels),
                logs.copy(),
                self._sizes[own.labels],
            )
            stretch, before = _stretch(sizes, own), sizes + _POOLED_ROWS
            left = np.maximum(1 - own.weights * stretch / before * distances[at], _LEAST_LEFT)
            shrink = (before - own.weights) / before
            distances[at] *= stretch**2 * shrink / left
            logs[at] += np.log(left) - width * np.log(shrink)
        return -(logs + (_FREEDOM + width) * np.log1p(distances / _FREEDOM)) / 2


def _whiteners(covariances: Array) -> tuple[Array, Array]:
    """For each covariance, the matrix that makes rows uncorrelated, and its log determinant."""
    roots = np.linalg.cholesky(covariances)
    logs = 2 * np.log(np.diagonal(roots, axis1=-2, axis2=-1)).sum(axis=-1)
    return np.linalg.inv(roots).swapaxes(-1, -2), logs


def _stretch(sizes: Array, own: Own) -> Array:
    """How many times further each row is from its class's mean once it is left out."""
    left = sizes - own.weights
    return sizes / np.where(left > 0, left, np.inf)


def _nearness(rows: Array, means: Array, sizes: Array, own: Own | None, pooled: float) -> Array:
    """Minus half the squared distance to each mean, up to a constant for each row.

    Leaving a row out moves its class's mean, and a covariance that was ``pooled`` over finitely
    many rows.
    """
    scores = rows @ means.T - np.square(means).sum(axis=1) / 2
    if own:
        at, gaps = (np.arange(len(rows)), own.labels), rows - means[own.labels]
        stretch, distances = _stretch(sizes[own.labels], own), np.einsum("rj,rj->r", gaps, gaps)
        scores[at] -= (stretch**2 - 1) * distances / 2
        if pooled < np.inf:
            along = np.einsum("rj,rj->r", rows, gaps)[:, None] - gaps @ means.T
            along[at] *= stretch
            pull = own.weights * stretch / pooled
            scores -= (pull / np.maximum(1 - pull * distances, _LEAST_LEFT) / 2)[:, None] * along**2
    return scores
