"""Cells of CSV that a spreadsheet reads rightly."""

import io
import re
from collections.abc import Sequence
from typing import Any

from tallybayes.sources.batch import as_objects

# A spreadsheet runs a cell that starts like this, unless it is simply a number.
_FORMULA_STARTS = frozenset("=+-@\t\r")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


def csv_field(cell: Any) -> str:
    """Text stays text in a spreadsheet. On long texts, `csv.writer` takes five times as long."""
    field = "" if cell is None else str(cell)
    if field[:1] in _FORMULA_STARTS and not _NUMBER.fullmatch(field):
        field = "'" + field
    if "," in field or '"' in field or "\n" in field or "\r" in field:
        return '"' + field.replace('"', '""') + '"'
    return field


def csv_lines(columns: Sequence[Any]) -> bytes:
    """The rows of some columns. If any is a Polars series, Polars writes them all."""
    if not any(hasattr(column, "to_physical") for column in columns):
        rows = zip(*(map(csv_field, column) for column in columns), strict=True)
        return b"".join(encoded(",".join(row) + "\r\n") for row in rows)
    import polars as pl

    def guarded(column: Any) -> pl.Series:
        is_series = isinstance(column, pl.Series)
        if not is_series and column and type(column[0]) is float and None not in column:
            return pl.Series(column)
        if is_series and column.dtype.is_numeric():
            return column
        if not (is_series and column.dtype == pl.String):
            cells = as_objects(column)
            spelled = [cell if cell is None or type(cell) is str else str(cell) for cell in cells]
            column = pl.Series(spelled, dtype=pl.String)
        starts = column.str.head(1).is_in(list(_FORMULA_STARTS)).arg_true()
        risky = starts.filter(~column.gather(starts).str.contains(f"^({_NUMBER.pattern})$"))
        return column.clone().scatter(risky, "'" + column.gather(risky)) if len(risky) else column

    frame = pl.DataFrame({str(place): guarded(column) for place, column in enumerate(columns)})
    frame.write_csv(buffer := io.BytesIO(), include_header=False, line_terminator="\r\n")
    return buffer.getvalue()


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # JSON input can hold a lone surrogate
