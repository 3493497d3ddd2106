"""Making probabilities honest: a slope for each kind of score, and a bias for each class.

    P = softmax(sum of slope * score + log prior + bias)

This does not add up like counts do, so it is fitted afterwards, on scores of rows that the
model has not seen or has left out.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.labels import Classes, Label
from tallybayes.core.threads import one_blas_thread

# Rows times classes. With thousands of classes, fewer rows must do.
MAX_SCORES = 5_000_000
# Newton's method takes time in the cube of the classes. With more, only slopes are fitted.
_MAX_BIASES = 1_000
# The penalty's weights, each one over the variance expected. Slopes differ by only about 30%
# between corpora, so a handful of rows should not move them far.
_SLOPE_STIFFNESS = 10.0
_BIAS_STIFFNESS = 2.0
_MAX_STEPS = 50
_MAX_HALVINGS = 30
# The search ends when a step would gain less than this, in nats over all rows.
_TOLERANCE = 1e-2
# Stored figures are rounded, so that the order of a sum never shows in a model file.
_DECIMALS = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with well-spread bits


@dataclass(frozen=True)
class Calibration:
    slopes: tuple[float, ...]
    biases: Mapping[Label, float] = field(default_factory=dict)  # 0 for a class that is absent

    @classmethod
    def rounded(cls, slopes: Array, biases: Array, classes: Classes) -> "Calibration":
        return cls(
            tuple(slopes.round(_DECIMALS).tolist()),
            dict(zip(classes, biases.round(_DECIMALS).tolist(), strict=True)),
        )

    def biases_of(self, classes: Classes) -> Array:
        return np.array([self.biases.get(label, 0.0) for label in classes])

    def among(self, classes: Classes) -> "Calibration":
        """Forget the other classes, so that one that is learned again starts afresh."""
        kept = {label: self.biases[label] for label in classes if label in self.biases}
        return Calibration(self.slopes, kept)

    @classmethod
    def average(cls, parts: Sequence[tuple["Calibration", float]]) -> "Calibration":
        """The weighted mean, which is the same in any order."""
        total = math.fsum(weight for _, weight in parts)
        if not total:
            return parts[0][0]

        def mean(values: Sequence[float]) -> float:
            weighted = (value * part[1] for value, part in zip(values, parts, strict=True))
            return round(math.fsum(weighted) / total, _DECIMALS)

        slopes = zip(*(part.slopes for part, _ in parts), strict=True)
        labels = {label for part, _ in parts for label in part.biases}
        biases = {
            label: mean([part.biases.get(label, 0.0) for part, _ in parts]) for label in labels
        }
        return cls(tuple(map(mean, slopes)), biases)


class HeldOut(NamedTuple):
    """Rows to calibrate on."""

    scores: Array  # by kind of score, row and class
    labels: Array
    weights: Array

    @classmethod
    def join(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        scores, labels, weights = zip(*parts, strict=True)
        return cls(np.concatenate(scores, axis=1), np.concatenate(labels), np.concatenate(weights))

    def sample(self, size: int) -> "HeldOut":
        """At most so many distinct rows, picked by content. Each has the weight of its copies."""
        hashes = self.labels.astype(np.uint64)
        for scores in self.scores:
            for column in scores.T:
                hashes = (hashes ^ column.view(np.uint64)) * _MIXER
                hashes ^= hashes >> 32
        _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
        kept = firsts[:size]
        weights = np.bincount(copies, self.weights)[:size]
        return HeldOut(self.scores[:, kept], self.labels[kept], weights)


def calibrate(
    rows: HeldOut, classes: Classes, log_prior: Array, usual_slopes: tuple[float, ...]
) -> Calibration:
    """Minimise the summed log loss, plus a penalty for leaving the usual slopes and no bias."""
    # A class with no documents can never be predicted, whatever the calibration.
    live = np.isfinite(log_prior)
    usable = live[rows.labels] & (rows.weights > 0)
    if live.sum() < 2 or not usable.any():
        return Calibration(usual_slopes)
    if not (live.all() and usable.all()):
        labels = (np.cumsum(live) - 1)[rows.labels[usable]]
        rows = HeldOut(rows.scores[:, usable][:, :, live], labels, rows.weights[usable])
    with one_blas_thread():
        point = _minimise(_Objective(rows, log_prior[live], np.log(usual_slopes)))
    slopes, biases = np.exp(point[: len(usual_slopes)]), np.zeros(len(classes))
    biases[np.flatnonzero(live)[: len(point) - len(slopes)]] = point[len(slopes) :]
    return Calibration.rounded(slopes, biases, classes)


class _Objective:
    """The penalised log loss. A point holds the logarithms of the slopes, then the biases.

    Arrays run by class and then by row, which keeps NumPy's inner loops long with two classes.
    """

    def __init__(self, rows: HeldOut, log_prior: Array, usual: Array) -> None:
        self.kinds, count, classes = rows.scores.shape
        # Measured from the true class, a row's loss is just the log of a sum.
        true_scores = rows.scores[:, np.arange(count), rows.labels]
        self.scores = np.subtract(rows.scores.transpose(0, 2, 1), true_scores[:, None], order="C")
        self.weights, self.log_prior = rows.weights, log_prior
        self.class_weights = np.bincount(rows.labels, rows.weights, classes)
        self.bias_count = classes if classes <= _MAX_BIASES else 0
        self.stiffness = np.repeat(
            [_SLOPE_STIFFNESS, _BIAS_STIFFNESS], [self.kinds, self.bias_count]
        )
        self.centre = np.concatenate([usual, np.zeros(self.bias_count)])

    def at(self, point: Array) -> tuple[float, Array]:
        """The loss, and the probabilities behind it."""
        offsets = self.log_prior + point[self.kinds :] if self.bias_count else self.log_prior
        logits = np.tensordot(np.exp(point[: self.kinds]), self.scores, 1)
        logits += offsets[:, None]
        logits -= (highest := logits.max(axis=0))
        probabilities = np.exp(logits, out=logits)
        probabilities /= (totals := probabilities.sum(axis=0))
        loss = self.weights @ (highest + np.log(totals)) - self.class_weights @ offsets
        return float(loss + self.stiffness @ np.square(point - self.centre) / 2), probabilities

    def derivatives(self, point: Array, probabilities: Array) -> tuple[Array, Array]:
        """The gradient, and a Hessian that is kept positive definite."""
        kinds, weights, slopes = self.kinds, self.weights, np.exp(point[: self.kinds])
        moments = probabilities * self.scores
        means = moments.sum(axis=1)
        weighted_means = means * weights
        gradient, hessian = self.stiffness * (point - self.centre), np.diag(self.stiffness)
        gradient[:kinds] += (by_slope := slopes * weighted_means.sum(axis=1))
        squares = np.einsum("icr,jcr->ijr", moments, self.scores) @ weights
        hessian[:kinds, :kinds] += np.outer(slopes, slopes) * (squares - weighted_means @ means.T)
        hessian[:kinds, :kinds] += np.diag(by_slope.clip(min=0))
        if self.bias_count:
            expected = probabilities @ weights
            gradient[kinds:] += expected - self.class_weights
            rooted = probabilities * np.sqrt(weights)
            hessian[kinds:, kinds:] += np.diag(expected) - rooted @ rooted.T
            hessian[:kinds, kinds:] = slopes[:, None] * (
                moments @ weights - weighted_means @ probabilities.T
            )
            hessian[kinds:, :kinds] = hessian[:kinds, kinds:].T
        return gradient, hessian


def _minimise(objective: _Objective) -> Array:
    """Newton's method, with steps that are halved until they help."""
    point = objective.centre
    loss, probabilities = objective.at(point)
    for _ in range(_MAX_STEPS):
        gradient, hessian = objective.derivatives(point, probabilities)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            return point - step
        step /= max(1, np.abs(step[: objective.kinds]).max())  # no slope leaps by more than e
        for _ in range(_MAX_HALVINGS):
            trial_loss, probabilities = objective.at(point - step)
            if trial_loss < loss:
                break
            step /= 2
        else:
            break
        point, loss = point - step, trial_loss
    return point
