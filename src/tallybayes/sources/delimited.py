"""Reading CSV, with any usual separator."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_LINE_CHARACTERS
from tallybayes.sources.batch import Batch, find_column, in_batches
from tallybayes.sources.source import Source

_SEPARATORS = ",\t;|"
# A title or notes may stand above the header.
_HEADER_WITHIN_LINES = 30
_CAUSES = {
    "unexpected end": "a quote is never closed",
    "expected after": 'text follows a closing quote; a quote inside a field is written ""',
    "field larger": f"a field is over the limit of {MAX_LINE_CHARACTERS:,} characters",
}


def read_delimited(source: Source, lines: Iterator[str], wanted: Sequence[str]) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    head = list(islice(lines, _HEADER_WITHIN_LINES))
    skipped, separator = _find_header(head, wanted)
    rows = _rows(source.name, chain(head[skipped:], lines), separator, skipped)
    _, names = next(rows, (0, []))
    if not names:
        raise Error(f"{source.name}: the file is empty")
    needed = max(find_column(source.name, names, name) for name in wanted) + 1 if wanted else 1

    def checked() -> Iterator[tuple[int, int, list[str]]]:
        for number, row in rows:
            if len(row) != len(names):
                if len(row) < needed or "".join(row[len(names) :]).strip():
                    raise Error(
                        f"{source.name}, line {number}: the header has {len(names)} fields, "
                        f"and this row has {len(row)}"
                    )
                row[:] = (row + [""] * len(names))[: len(names)]
            yield number, sum(map(len, row)), row

    for numbers, batch in in_batches(checked()):
        columns = list(zip(*batch, strict=True)) or [()] * len(names)
        yield Batch(source.name, names, columns, numbers, "line", source.fraction_read())


def _rows(
    name: str, lines: Iterator[str], separator: str, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the number of its first line."""
    reader, number = csv.reader(lines, delimiter=separator, strict=True), skipped + 1
    width = 0
    try:
        for row in reader:
            if separator == "\t" and skipped + reader.line_num > number and _swallows_rows(row):
                raise Error(f"{name}, line {number}: a quote here would swallow the rows after it")
            # In a file of one column, "" is an empty text. A row of bare separators is no row.
            if any(map(str.strip, row)) or (len(row) == width == 1):
                width = width or len(row)
                yield number, row
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), error)
        raise Error(f"{name}, line {number}: {cause}") from None


def _swallows_rows(row: list[str]) -> bool:
    """Whether each line of a row would be a row itself: tab-separated files often quote nothing."""
    lines = "\t".join(row).split("\n")
    return (
        len(row) > 1 and len(lines) > 1 and all(line.count("\t") == len(row) - 1 for line in lines)
    )


def _find_header(head: list[str], wanted: Sequence[str]) -> tuple[int, str]:
    """How many lines precede the header, and its separator.

    The header is the first line with the most wanted names. With none, the first line that has
    several fields stands in, so that the error can list what is there.
    """
    names = set(map(plain_name, wanted))
    best, choice = (0, False), (0, _SEPARATORS[0])
    widest = dict.fromkeys(_SEPARATORS, 1)
    for number, line in enumerate(head):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = set(map(plain_name, next(csv.reader([line], delimiter=separator), [])))
                matches, width = len(names & cells), len(cells - {""})
                # One name in a line no wider than those above it is a value that looks like one.
                if matches == 1 and widest[separator] >= max(2, width):
                    matches = 0
                widest[separator] = max(widest[separator], width)
                if (fit := (matches, not matches and width > 1)) > best:
                    best, choice = fit, (number, separator)
    return choice
