"""The four figures that sum a model up, and what to compare them with."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.labels import Label
from tallybayes.evaluation.metrics import Figures


class Spread(NamedTuple):
    """Of one figure, between folds."""

    std: float
    min: float
    max: float


class Measure(NamedTuple):
    name: str
    form: str

    def show(self, value: float) -> str:
        return format(value, self.form)

    def show_spread(self, spread: Spread) -> str:
        std, lowest, highest = map(self.show, spread)
        return f"± {std} (folds: {lowest} to {highest})"


# By their fields in `Figures`.
MEASURES = {
    "accuracy": Measure("Accuracy", ".2%"),
    "macro_f1": Measure("Macro F1", ".2%"),
    "log_loss": Measure("Log loss", ".3f"),
    "ece": Measure("Calibration error", ".2%"),
}


def spreads_of(folds: Sequence[Figures]) -> dict[str, Spread]:
    by_field = {field: [getattr(fold, field) for fold in folds] for field in MEASURES}
    return {
        field: Spread(float(np.std(values, ddof=1)), min(values), max(values))
        for field, values in by_field.items()
    }


def majority_baseline(figures: Figures) -> tuple[Label, dict[str, float]]:
    """The commonest label, and the figures of giving every row the labels' shares."""
    shares = {
        label: of_class.support / figures.rows
        for label, of_class in figures.per_class.items()
        if of_class.support
    }
    label, share = max(shares.items(), key=lambda pair: pair[1])
    return label, {
        "accuracy": share,
        "macro_f1": 2 * share / (1 + share) / len(shares),
        "log_loss": sum(each * math.log(1 / each) for each in shares.values()),
    }
