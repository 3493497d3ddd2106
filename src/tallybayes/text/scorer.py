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
    values: Array  # by kind of score, row and class
    known: Array  # how many of each row's features the model knows

    @classmethod
    def join(cls, parts: Sequence["Scores"]) -> "Scores":
        values, known = zip(*parts, strict=True)
        return cls(np.concatenate(values, axis=1), np.concatenate(known))

    def held_out(self, labels: Array, weights: Array) -> HeldOut:
        """A row with no known feature gets the prior whatever the calibration, so it weighs 0."""
        return HeldOut(self.values, labels, weights * (self.known > 0))


class Blend(NamedTuple):
    """How scores become logits."""

    slopes: Array  # one for each kind of score
    baseline: Array  # the log prior plus the biases
    log_prior: Array  # all there is to say about a text with no known feature

    def logits(self, scores: Scores) -> Array:
        logits = np.empty(scores.values.shape[1:])
        _blend(logits, *scores, *self)
        return logits


class Scorer:
    """A table of weights for each kind of score, over the same features."""

    def __init__(self, index: Index, tables: Sequence[Cells], classes: int) -> None:
        self.index = index
        self.tables = tables
        self._weights = [Weights(index, cells, classes) for cells in tables]
        self._classes = classes

    def scores(self, features: Features) -> Scores:
        keys, offsets = features
        slots, rows = self.index.find(keys), len(offsets) - 1
        values, known = np.zeros((len(self.tables), rows, self._classes)), np.empty(rows, np.int64)
        for kind, weights in enumerate(self._weights):
            weights.add_up(slots, offsets, values[kind])
        _damp(slots, offsets, self.index.unknown, values, known)
        return Scores(values, known)


@helper
def damping(features: int) -> float:
    """A text's features are far from independent, so the sum of many counts for less."""
    return 1 / math.sqrt(features + 1)


@kernel(microseconds=0.3)
def _damp(slots: Array, offsets: Array, unknown: int, values: Array, known: Array) -> None:
    kinds, rows, classes = values.shape
    for row in range(rows):
        count = 0
        for index in range(offsets[row], offsets[row + 1]):
            count += slots[u64(index)] != unknown
        known[row], factor = count, damping(count)
        for kind in range(kinds):
            for label in range(classes):
                values[kind, row, label] *= factor


@kernel(microseconds=3)
def _blend(
    logits: Array, values: Array, known: Array, slopes: Array, baseline: Array, log_prior: Array
) -> None:
    kinds, rows, classes = values.shape
    for row in range(rows):
        for label in range(classes):
            logit = baseline[label] if known[row] else log_prior[label]
            for kind in range(kinds):
                logit += slopes[kind] * values[kind, row, label]
            logits[row, label] = logit
