"""Writing predictions as CSV, JSON Lines or a workbook."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.columns import find_name
from tallybayes.core.decisions import UNSURE, labels_of
from tallybayes.core.errors import Error, needing
from tallybayes.core.labels import Classes, Label
from tallybayes.outputs.csv_fields import csv_lines, encoded

_ADDED = ("predicted", "probability")
_SHEET_ERRORS = {-1: "more rows or columns than a sheet holds", -2: "a text too long for a cell"}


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


def by_class(value: Any, classes: Classes) -> Any:
    """JSON's keys are strings, so one that spells a class becomes that class, at two levels."""
    if not isinstance(value, dict):
        return value
    labels = {name: label for label in classes for name in (json.dumps(label), str(label))}

    def keyed(mapping: Any) -> Any:
        is_mapping = isinstance(mapping, dict)
        return (
            {labels.get(key, key): item for key, item in mapping.items()} if is_mapping else mapping
        )

    return {label: keyed(row) for label, row in keyed(value).items()}


@lru_cache(maxsize=4, typed=True)
def _json_template(*classes: Label) -> tuple[str, list[str]]:
    """With each label spelled out, and last that of `UNSURE`."""
    dump = json.JSONEncoder(ensure_ascii=False).encode
    keys = (dump({label: 0})[1:-2].replace("%", "%%") for label in classes)
    shares = ", ".join(f"{key}%r" for key in keys)
    template = f'{{"label": %s, "probability": %r, "probabilities": {{{shares}}}}}'
    return template, [*map(dump, classes), "null"]


def _alike(batches: Iterable[Predictions]) -> Iterator[Predictions]:
    """Batches of later files, with the columns of the first."""
    names = None
    for batch in batches:
        if list(batch.names) != (names := names or list(batch.names)):
            places = [find_name(batch.names, name) for name in names]
            if set(places) < {*places, *range(len(batch.names))}:
                raise Error("the files have different columns: predict them one at a time")
            empty = [None] * len(batch.choices)
            columns = [empty if place is None else batch.columns[place] for place in places]
            batch = batch._replace(names=names, columns=columns)
        yield batch


def write_csv(file: BinaryIO, batches: Iterable[Predictions]) -> None:
    for number, batch in enumerate(_alike(batches)):
        if not number:
            file.write(csv_lines([[name] for name in (*batch.names, *_ADDED)]))
        file.write(csv_lines([*batch.columns, *batch.added()]))


def write_json_lines(file: BinaryIO, batches: Iterable[Predictions]) -> None:
    for batch in batches:
        file.write(encoded("".join(batch.as_json("\n"))))


def write_workbook(file: BinaryIO, batches: Iterable[Predictions]) -> None:
    with needing("excel", "writing a workbook"):
        from xlsxwriter import Workbook
    with Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet, row = workbook.add_worksheet(), 0
        for batch in _alike(batches):
            header = [] if row else [[*batch.names, *_ADDED]]
            for cells in (*header, *zip(*batch.columns, *batch.added(), strict=True)):
                for column, cell in enumerate(cells):
                    if cell is None or isinstance(cell, int | float):
                        status = sheet.write(row, column, cell)
                    else:
                        status = sheet.write_string(row, column, encoded(str(cell)).decode())
                    if status:
                        raise Error(f"row {row} does not fit a workbook: {_SHEET_ERRORS[status]}")
                row += 1


WRITERS: dict[str, Callable[[BinaryIO, Iterable[Predictions]], None]] = {
    "csv": write_csv,
    "jsonl": write_json_lines,
    "xlsx": write_workbook,
}
