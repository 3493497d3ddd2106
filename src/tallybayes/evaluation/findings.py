"""What a report shows beyond the figures, in memory that does not grow with the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes import models
from tallybayes.core.arrays import Array
from tallybayes.core.explanation import Explanation
from tallybayes.core.labels import Label
from tallybayes.evaluation.metrics import CALIBRATION_BINS

MISTAKES_KEPT = 12

# Of one batch. Copies of a mistake are passed over, but each has to be explained to tell.
_MISTAKES_TRIED = 100
# Round thresholds and the edges of the calibration bins all fall on these steps.
_STEPS = 200 * CALIBRATION_BINS
# An uncalibrated model puts most rows in the last step, so that one is divided further.
_EDGES = np.append(np.arange(_STEPS) / _STEPS, 1 - 10 ** -np.arange(3.5, 15, 0.1))


class Mistake(NamedTuple):
    true: Label
    explanation: Explanation


class Findings:
    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []  # the most confident first
        # By confidence: the rows, those that are right, and the sum of their confidences.
        self._sums = np.zeros((3, len(_EDGES)))

    def add(
        self,
        model: models.Model,
        inputs: models.Inputs,
        labels: Sequence[Label],
        probabilities: Array,
    ) -> None:
        confidence, guesses = probabilities.max(axis=1), probabilities.argmax(axis=1).tolist()
        is_right = np.array(
            [model.classes[guess] == label for guess, label in zip(guesses, labels, strict=True)]
        )
        bins = _EDGES.searchsorted(confidence, side="right") - 1
        self._sums += [np.bincount(bins, by, len(_EDGES)) for by in (None, is_right, confidence)]
        wrong, kept = np.flatnonzero(~is_right), self.mistakes
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES_TRIED]].tolist():
            if len(kept) == MISTAKES_KEPT and confidence[row] <= kept[-1].explanation.probability:
                break
            mistake = Mistake(labels[row], models.explain(model, inputs[row : row + 1]))
            if mistake not in kept:
                kept.append(mistake)
                kept.sort(key=lambda each: -each.explanation.probability)
                del kept[MISTAKES_KEPT:]

    def reliability(self) -> list[tuple[float, float, int]]:
        """Mean confidence, accuracy and rows, for each calibration bin that has any."""
        starts = np.arange(0, _STEPS, _STEPS // CALIBRATION_BINS)
        return [
            (confidence / rows, right / rows, int(rows))
            for rows, right, confidence in np.add.reduceat(self._sums, starts, axis=1).T.tolist()
            if rows
        ]

    def coverage(self) -> list[tuple[float, float]]:
        """The share of rows answered and the accuracy on them, as ever less sure ones are taken."""
        rows, right, _ = self._sums[:, self._sums[0] > 0][:, ::-1].cumsum(axis=1)
        return list(zip((rows / rows[-1]).tolist(), (right / rows).tolist(), strict=True))

    def at_least(self, confidence: float) -> tuple[int, int]:
        """The rows that are so sure, and how many of those are right."""
        rows, right, _ = self._sums[:, _EDGES.searchsorted(confidence) :].sum(axis=1)
        return int(rows), int(right)
