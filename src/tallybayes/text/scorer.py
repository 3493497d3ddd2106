"""Scoring texts. A scorer is derived from counts, and never changes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.calibration import HeldOut
from tallybayes.core.index import Index
from tallybayes.core.kernels import helper, kernel, u64
from tallybayes.core.weights import Cells, Weights
from tallybayes.tokens.features import Features


class Scores(NamedTuple):
    """Each kind of score is a sum of weights times a factor. The last kind is naive Bayes'."""

    sums: Array  # by kind of score, row and class
    factors: Array  # by kind of score and row; 0 where the model knows none of the features

    @classmethod
    def allocate(cls, kinds: int, rows: int, classes: int) -> "Scores":
        return cls(np.zeros((kinds, rows, classes)), np.empty((kinds, rows)))

    @classmethod
    def join(cls, parts: Sequence["Scores"]) -> "Scores":
        return cls(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))

    def held_out(self, labels: Array, weights: Array) -> HeldOut:
        """A row with no known feature gets the prior whatever the calibration, so it weighs 0."""
        return HeldOut(
            self.sums * self.factors[:, :, None], labels, weights * (self.factors[0] > 0)
        )


class Blend(NamedTuple):
    """How scores become logits."""

    slopes: Array  # one for each kind of score
    baseline: Array  # the log prior plus the biases
    log_prior: Array  # all there is to say about a text with no known feature

    def logits(self, scores: Scores) -> Array:
        logits = np.empty(scores.sums.shape[1:])
        _blend(logits, *scores, *self)
        return logits


class Scorer:
    """A table of weights for each kind of score, over the same features."""

    def __init__(self, index: Index, tables: Sequence[Cells], classes: int, live: Array) -> None:
        self.index = index
        self.tables = tables
        self._weights = [Weights(index, cells, classes) for cells in tables]
        self._classes = classes
        self._live = live
        self.absent = np.zeros(classes)  # the weight of a feature for a class that lacks it

    def scores(self, features: Features) -> Scores:
        keys, offsets = features
        slots = self.index.find(keys)
        scores = Scores.allocate(len(self.tables), len(offsets) - 1, self._classes)
        for kind, weights in enumerate(self._weights):
            weights.add_up(slots, offsets, scores.sums[kind])
        _damp_rows(slots, offsets, self.index.unknown, self._live, *scores)
        return scores


@helper
def damp(live: Array, sums: Array, factors: Array, row: int, known: int) -> None:
    """Set a row's factors, given how many of its features the model knows.

    A text's features are far from independent. So a sum of many counts for less, and a naive
    Bayes score that is already lopsided, mostly from saying one thing many ways, for less again.
    """
    kinds = sums.shape[0]
    factor = 1 / math.sqrt(known + 1) if known else 0.0
    lowest, highest = math.inf, -math.inf
    for place in range(len(live)):  # a class with no documents has no say
        label = live[place]
        lowest = min(lowest, sums[kinds - 1, row, label])
        highest = max(highest, sums[kinds - 1, row, label])
    for kind in range(kinds - 1):
        factors[kind, row] = factor
    factors[kinds - 1, row] = factor / math.sqrt(1 + factor * (highest - lowest))


@kernel(microseconds=0.3)
def _damp_rows(
    slots: Array, offsets: Array, unknown: int, live: Array, sums: Array, factors: Array
) -> None:
    for row in range(len(offsets) - 1):
        known = 0
        for index in range(offsets[row], offsets[row + 1]):
            known += slots[u64(index)] != unknown
        damp(live, sums, factors, row, known)


@kernel(microseconds=3)
def _blend(
    logits: Array, sums: Array, factors: Array, slopes: Array, baseline: Array, log_prior: Array
) -> None:
    kinds, rows, classes = sums.shape
    for row in range(rows):
        for label in range(classes):
            logit = baseline[label] if factors[0, row] else log_prior[label]
            for kind in range(kinds):
                logit += slopes[kind] * factors[kind, row] * sums[kind, row, label]
            logits[row, label] = logit
