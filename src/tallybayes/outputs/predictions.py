"""From probabilities to predictions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.decisions import UNSURE, decide, labels_of
from tallybayes.core.labels import Classes, Label
from tallybayes.models import Inputs, Model

if TYPE_CHECKING:
    from tallybayes.sources.batch import Batch


class Predictions(NamedTuple):
    """A batch of input, by column, with its probabilities."""

    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    classes: Classes
    probabilities: Array
    choices: Array

    def added(self) -> tuple[list[Label], list[float]]:
        """Each row's label and its probability. An unsure row has no label, and the highest."""
        shown = np.where(self.choices == UNSURE, self.probabilities.argmax(axis=1), self.choices)
        probabilities = self.probabilities[np.arange(len(shown)), shown]
        return labels_of(self.choices, self.classes).tolist(), probabilities.tolist()

    def as_json(self, end: str) -> list[str]:
        """An object for each row. Filling in a template is three times as fast as encoding."""
        template, labels = _json_template(*self.classes)
        template += end
        return [
            template % (labels[choice], max(row) if choice == UNSURE else row[choice], *row)
            for choice, row in zip(self.choices.tolist(), self.probabilities.tolist(), strict=True)
        ]


class Deciding(NamedTuple):
    """How probabilities become predictions."""

    costs: Any = None
    min_confidence: Any = None

    def of(
        self, names: Sequence[str], columns: Sequence[Any], classes: Classes, probabilities: Array
    ) -> Predictions:
        choices = decide(
            probabilities, classes, _by_class(self.costs, classes), self.min_confidence
        )
        return Predictions(names, columns, classes, probabilities, choices)

    def of_batches(
        self, model: Model, batches: Iterable[tuple["Batch", Inputs]], n_jobs: int | None
    ) -> Iterator[Predictions]:
        for batch, inputs in batches:
            for rows, probabilities in model.probabilities_in_parts(inputs, n_jobs):
                columns = [column[rows] for column in batch.columns]
                yield self.of(batch.names, columns, model.classes, probabilities)


def _by_class(value: Any, classes: Classes) -> Any:
    """JSON's keys are strings, so one that spells a class becomes that class, at two levels."""
    if not isinstance(value, dict):
        return value
    labels = {name: label for label in classes for name in (json.dumps(label), str(label))}

    def keyed(mapping: Any) -> Any:
        if not isinstance(mapping, dict):
            return mapping
        return {labels.get(key, key): item for key, item in mapping.items()}

    return {label: keyed(row) for label, row in keyed(value).items()}


@lru_cache(maxsize=4, typed=True)
def _json_template(*classes: Label) -> tuple[str, list[str]]:
    """With each label spelled out, and last that of `UNSURE`."""
    dump = json.JSONEncoder(ensure_ascii=False).encode
    keys = (dump({label: 0})[1:-2].replace("%", "%%") for label in classes)
    shares = ", ".join(f"{key}%r" for key in keys)
    template = f'{{"label": %s, "probability": %r, "probabilities": {{{shares}}}}}'
    return template, [*map(dump, classes), "null"]
