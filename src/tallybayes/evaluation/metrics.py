"""Figures of merit, gathered a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label, union

CALIBRATION_BINS = 15
# Keeps the log loss finite, as for a label that the model has never seen.
_LEAST_PROBABILITY = 1e-15


class ClassFigures(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int


class Figures(NamedTuple):
    rows: int
    correct: int
    accuracy: float
    macro_f1: float
    log_loss: float
    ece: float  # expected calibration error: the mean gap between confidence and accuracy
    per_class: dict[Label, ClassFigures]  # for each class that is true or predicted in some row
    confusion: Counter[tuple[Label, Label]]  # rows, by true and predicted label

    def mix_ups(self) -> list[tuple[Label, Label, int]]:
        """True label, wrong prediction and rows, the commonest first."""
        wrong = [(*pair, rows) for pair, rows in self.confusion.items() if pair[0] != pair[1]]
        return sorted(wrong, key=lambda cell: (-cell[2], cell))


class Evaluation:
    """Compares a model's probabilities with the true labels."""

    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._numbers = {label: number for number, label in enumerate(classes)}
        self._confusion: Counter[tuple[Label, Label]] = Counter()
        self._loss = 0.0
        self._overconfidence = np.zeros(CALIBRATION_BINS)

    @classmethod
    def pooled(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        """Of all their rows, though each had a model of its own."""
        total = cls(union(*(part._classes for part in parts)))
        for part in parts:
            total._confusion.update(part._confusion)
            total._loss += part._loss
            total._overconfidence += part._overconfidence
        return total

    def add(self, classes: Classes, labels: Array, probabilities: Array) -> None:
        """``labels`` are places among ``classes``, which need not be the model's."""
        true = np.array([self._numbers.get(label, -1) for label in classes], np.int64)[labels]
        predicted = probabilities.argmax(axis=1)
        confidence = probabilities[np.arange(len(true)), predicted]
        pairs = np.unique(
            labels.astype(np.int64) * len(self._classes) + predicted, return_counts=True
        )
        for pair, rows in zip(*(array.tolist() for array in pairs), strict=True):
            label, guess = divmod(pair, len(self._classes))
            self._confusion[classes[label], self._classes[guess]] += rows
        of_true = np.where(true >= 0, probabilities[np.arange(len(true)), true], 0)
        self._loss -= np.log(of_true.clip(min=_LEAST_PROBABILITY)).sum()
        bins = (confidence * CALIBRATION_BINS).astype(np.int64).clip(max=CALIBRATION_BINS - 1)
        self._overconfidence += np.bincount(
            bins, confidence - (predicted == true), CALIBRATION_BINS
        )

    def figures(self) -> Figures:
        if not (rows := self._confusion.total()):
            raise Error("there are no labelled rows to evaluate on")
        true: Counter[Label] = Counter()
        predicted: Counter[Label] = Counter()
        for (label, guess), count in self._confusion.items():
            true[label] += count
            predicted[guess] += count
        hits = {
            label: self._confusion[label, label] for label in union(tuple(true), tuple(predicted))
        }
        per_class = {
            label: ClassFigures(
                precision=count / max(1, predicted[label]),
                recall=count / max(1, true[label]),
                f1=2 * count / (predicted[label] + true[label]),
                support=true[label],
            )
            for label, count in hits.items()
        }
        return Figures(
            rows=rows,
            correct=sum(hits.values()),
            accuracy=sum(hits.values()) / rows,
            macro_f1=sum(figures.f1 for figures in per_class.values()) / len(per_class),
            log_loss=float(self._loss) / rows,
            ece=float(np.abs(self._overconfidence).sum()) / rows,
            per_class=per_class,
            confusion=self._confusion,
        )
