"""Writing predictions as CSV, JSON Lines or a workbook."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error, needing
from tallybayes.outputs.csv_fields import csv_lines, encoded
from tallybayes.outputs.predictions import Predictions
from tallybayes.sources.batch import as_objects

_ADDED = ("predicted", "probability")
_SHEET_ERRORS = {-1: "more rows or columns than a sheet holds", -2: "a text too long for a cell"}


def _alike(batches: Iterable[Predictions], names: list[str] | None = None) -> Iterator[Predictions]:
    """Batches of later files, with the columns of the first."""
    for batch in batches:
        names = names or list(batch.names)
        if list(batch.names) != names:
            places = [find_name(batch.names, name) for name in names]
            if not set(places).issuperset(range(len(batch.names))):
                raise Error("the files have different columns: predict them one at a time")
            empty = [None] * len(batch.choices)
            columns = [empty if place is None else batch.columns[place] for place in places]
            batch = batch._replace(names=names, columns=columns)
        yield batch


def write_csv(
    file: BinaryIO, batches: Iterable[Predictions], under: list[str] | None = None
) -> None:
    """``under`` is the header, if that has been written."""
    for number, batch in enumerate(_alike(batches, under)):
        if number == 0 and not under:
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
            rows = zip(*map(as_objects, batch.columns), *batch.added(), strict=True)
            for cells in (*header, *rows):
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
