"""Reading CSV, with any usual separator."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_COLUMNS, MAX_LINE_BYTES
from tallybayes.sources.batch import Batch, find_column, in_batches
from tallybayes.sources.decoding import CHUNK_BYTES, blocks_of, lines_of
from tallybayes.sources.source import Source

# With less, Polars would cost more to import than it saves. A cell counts for many bytes.
_BULK_BYTES, _CELL_BYTES = 80_000_000, 250
_SAMPLE_BYTES = 1 << 16
# With tabs, a quote is a stray one if the lines that it would take in, or so many, are rows.
_ROWS_AHEAD = 50
_ENDLESS_FIELDS = 100 * MAX_COLUMNS
_QUOTED = re.compile(r'"[^"]*"?')
_CAUSES = {
    "unexpected end": "a quote is never closed",
    "expected after": 'text follows a closing quote; a quote inside a field is written ""',
    "field larger": f"a field is over the limit of {MAX_LINE_BYTES:,} characters",
}

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class Delimited(NamedTuple):
    encoding: str
    separator: str
    skipped: int  # lines before the first row: any title, and the header
    names: Sequence[str]
    has_header: bool

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        line = self.skipped
        blocks = _without_lines(blocks_of(source, self.encoding, size), line)
        if self._is_bulky(source, size):
            from tallybayes.sources.bulk_csv import read_regular

            blocks, line = yield from read_regular(
                source, blocks, self.separator, self.names, line, size, _ROWS_AHEAD
            )
        least = 1 + max((find_column(source.name, self.names, name) for name in needed), default=0)
        for numbers, rows in in_batches(
            self._rows(source.name, lines_of(blocks), line, least), size
        ):
            columns = list(zip(*rows, strict=True))
            yield Batch(source.name, self.names, columns, numbers, "line", source.fraction_read())

    def _is_bulky(self, source: Source, size: int) -> bool:
        """A small batch ``size`` is for a first look, which reads no further."""
        start = source.start(_SAMPLE_BYTES)
        cells_per_byte = len(self.names) * start.count(b"\n") / max(1, len(start))
        to_read = source.least_content_size() if size > CHUNK_BYTES else size
        return to_read * (1 + _CELL_BYTES * cells_per_byte) >= _BULK_BYTES

    def _rows(
        self, name: str, lines: Iterator[str], skipped: int, least: int
    ) -> Iterator[tuple[int, int, list[str]]]:
        """Each row that is not empty, with its first line and its size."""
        width = len(self.names)
        parse = _tab_rows if self.separator == "\t" else _rows
        for number, row in parse(name, lines, self.separator, skipped, width):
            # In a file of one column, "" is an empty text. A row of bare separators is no row.
            if not ((row and row[0].strip()) or any(map(str.strip, row)) or len(row) == width == 1):
                continue
            if len(row) != width:
                if len(row) < least or "".join(row[width:]).strip():
                    first = "the header has" if self.has_header else "other rows have"
                    cause = f"{first} {width} fields, and this row has {len(row)}"
                    raise Error(f"{name}, line {number}: {cause}")
                row[:] = (row + [""] * width)[:width]
            yield number, sum(map(len, row)), row


def has_endless_fields(line: str, separator: str) -> bool:
    """Whether a line is so far past the limit on columns that splitting it would fill memory."""
    if len(line) <= _ENDLESS_FIELDS or line.count(separator) <= _ENDLESS_FIELDS:
        return False
    return _QUOTED.sub("", line).count(separator) > _ENDLESS_FIELDS


def _without_lines(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        if count:
            lines = list(islice(lines_of([block]), count))
            block, count = block[len("".join(lines).encode()) :], count - len(lines)
        yield block


def _rows(
    name: str, lines: Iterator[str], separator: str, skipped: int, _width: int
) -> Iterator[tuple[int, list[str]]]:
    def bounded(line: str) -> str:
        if has_endless_fields(line, separator):
            raise csv.Error(f"there are more fields than the limit of {MAX_COLUMNS:,}")
        return line

    reader, number = csv.reader(map(bounded, lines), delimiter=separator, strict=True), skipped + 1
    try:
        for row in reader:
            yield number, row
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), error)
        raise Error(f"{name}, line {number}: {cause}") from None


def _tab_rows(
    name: str, lines: Iterator[str], tab: str, number: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Files with tabs often quote nothing. So a quote is text, unless it makes a proper row."""
    again: list[str] = []  # lines that were read ahead, the next one last

    def following(taken: list[str]) -> Iterator[str]:
        while line := (again.pop() if again else next(lines, "")):
            taken.append(line)
            yield line

    while line := (again.pop() if again else next(lines, "")):
        number += 1
        plain = line.rstrip("\r\n").split(tab, 2 * MAX_COLUMNS)
        if not (line[0] == '"' or '\t"' in line):
            yield number, plain if plain != [""] else []
            continue
        taken: list[str] = []
        try:
            _, row = next(_rows(name, chain([line], following(taken)), tab, number - 1, width))
        except Error:
            if len(plain) != width:
                raise
            row = []
        ahead = islice((other for other in taken if other.strip("\r\n")), _ROWS_AHEAD)
        swallows = {other.count(tab) for other in ahead} == {width - 1}
        if len(plain) == width and (len(row) != width or swallows):
            again += reversed(taken)
            yield number, plain
        else:
            yield number, row
            number += len(taken)
