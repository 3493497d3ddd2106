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
        probabilities = self.probabilities[np.arange(len(self.choices)), self._shown()]
        return labels_of(self.choices, self.classes).tolist(), probabilities.tolist()

    def as_json(self, end: str) -> list[str]:
        """An object for each row. Filling in a template is many times as fast as encoding."""
        import orjson  # which spells a float many times as fast as Python does

        (template, labels), width = _json_template(*self.classes), len(self.classes)
        template += end
        figures = orjson.dumps(self.probabilities.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        rows = zip(*[iter(figures[1:-1].decode().split(","))] * width, strict=False)
        return [
            template % (labels[choice], row[shown], *row)
            for choice, shown, row in zip(self.choices.tolist(), self._shown(), rows, strict=False)
        ]

    def _shown(self) -> list[int]:
        if UNSURE not in (choices := self.choices.tolist()):
            return choices
        likeliest = self.probabilities.argmax(axis=1)
        return np.where(self.choices == UNSURE, likeliest, self.choices).tolist()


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
    shares = ", ".join(f"{key}%s" for key in keys)
    template = f'{{"label": %s, "probability": %s, "probabilities": {{{shares}}}}}'
    return template, [*map(dump, classes), "null"]
