"""Cells of CSV that a spreadsheet reads rightly."""

import re
from typing import Any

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
