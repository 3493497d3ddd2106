"""Writing predictions as CSV, JSON Lines or a workbook."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tallybayes.cli.csv_fields import csv_field
from tallybayes.core.arrays import Array
from tallybayes.core.columns import find_name
from tallybayes.core.decisions import UNSURE, labels_of
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label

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
        labels, probabilities = batch.added()
        columns = [map(csv_field, column) for column in (*batch.columns, labels)]
        header = [] if number else [map(csv_field, [*batch.names, *_ADDED])]
        rows = zip(*columns, map(str, probabilities), strict=True)
        file.write(b"".join(_encode(",".join(row) + "\r\n") for row in chain(header, rows)))


def write_json_lines(file: BinaryIO, batches: Iterable[Predictions]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for batch in batches:
        lines = (
            encode(
                {
                    "label": label,
                    "probability": probability,
                    "probabilities": dict(zip(batch.classes, row, strict=True)),
                }
            )
            for label, probability, row in zip(
                *batch.added(), batch.probabilities.tolist(), strict=True
            )
        )
        file.write(_encode("".join(line + "\n" for line in lines)))


def write_workbook(file: BinaryIO, batches: Iterable[Predictions]) -> None:
    try:
        from xlsxwriter import Workbook
    except ImportError:
        raise Error("writing a workbook needs XlsxWriter: install the excel extra") from None
    with Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet, row = workbook.add_worksheet(), 0
        for batch in _alike(batches):
            header = [] if row else [[*batch.names, *_ADDED]]
            for cells in (*header, *zip(*batch.columns, *batch.added(), strict=True)):
                for column, cell in enumerate(cells):
                    if cell is None or isinstance(cell, int | float):
                        status = sheet.write(row, column, cell)
                    else:
                        status = sheet.write_string(row, column, _encode(str(cell)).decode())
                    if status:
                        raise Error(f"row {row} does not fit a workbook: {_SHEET_ERRORS[status]}")
                row += 1


WRITERS: dict[str, Callable[[BinaryIO, Iterable[Predictions]], None]] = {
    "csv": write_csv,
    "jsonl": write_json_lines,
    "xlsx": write_workbook,
}


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # JSON input can hold a lone surrogate
