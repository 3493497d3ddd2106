"""Reading a sheet of an Excel or OpenDocument workbook, which is held in memory."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import fastexcel
import polars as pl

from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_EXPANDED_BYTES, MAX_SHEET_CELLS
from tallybayes.sources.batch import ROW_CHARACTERS, Batch, listed, numbered
from tallybayes.sources.headers import are_numbers, guessed_header, named_header
from tallybayes.sources.names import USUAL_NAMES
from tallybayes.sources.options import FileOptions, Hints
from tallybayes.sources.source import Source

_HEAD_ROWS = 100
_CHUNK_BYTES = 1 << 22
# A cell that has only a format closes its own tag, and takes no memory.
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d[^<>/]*>')
_CELL = re.compile(rb' r="[A-Z]+(\d{1,10})')


class Workbook(NamedTuple):
    sheet: str
    names: Sequence[str]
    has_header: bool
    frame: pl.DataFrame  # of strings, as a CSV file would have them, and last the row numbers

    @classmethod
    def of(cls, source: Source, options: FileOptions, hints: Hints) -> "Workbook":
        try:
            if source.start(2) == b"PK":
                _check_size(source)
            book = fastexcel.read_excel(b"".join(source.chunks(_CHUNK_BYTES)))
            head = _choose_sheet(source.name, book, options.sheet, hints)
            return cls._load(book, head, options.header, hints)
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            cause = str(error).partition("\n")[0]
            raise Error(
                f"{source.name}: this is an archive, or a damaged workbook: {cause}"
            ) from None

    @classmethod
    def _load(cls, book: Any, head: "_Head", has_header: bool | None, hints: Hints) -> "Workbook":
        header, named = None, named_header(head.rows, hints.names)
        if has_header is not False:
            header = named.row if named.matches else guessed_header(head.rows)
            header = 0 if has_header and header is None else header
        skipped = 0 if header is None else head.numbers[header] + 1
        # Strings keep what was typed, such as NA, but numbers would lose their last digits.
        columns = zip(*head.rows[0 if header is None else header + 1 :], strict=True)
        strings = {at: "string" for at, cells in enumerate(columns) if not are_numbers(cells)}
        sheet = book.load_sheet(
            head.name, header_row=None, skip_rows=skipped, schema_sample_rows=None, dtypes=strings
        )
        frame = pl.DataFrame([_as_strings(column) for column in sheet.to_polars()])
        is_filled = pl.any_horizontal(pl.all().str.strip_chars() != "")
        numbers = pl.int_range(pl.len()).alias("") + skipped + 1
        frame = frame.select(pl.all(), numbers, is_filled.alias(" ")).filter(" ").drop(" ")
        names = numbered(frame.width - 1) if header is None else head.rows[header]
        return cls(head.name, names, header is not None, frame)

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        rows = self.frame.height
        step = max(
            1, int(size * rows // max(1, self.frame.estimated_size() + ROW_CHARACTERS * rows))
        )
        for start in range(0, rows, step):
            *columns, numbers = self.frame[start : start + step].get_columns()
            place = f"{source.name}, sheet {self.sheet}"
            yield Batch(place, self.names, columns, numbers, "row", min(1, (start + step) / rows))


class _Head(NamedTuple):
    """The first rows of a sheet that are not empty."""

    name: str
    is_visible: bool
    rows: list[list[str]]
    numbers: list[int]

    @classmethod
    def of(cls, book: Any, name: str) -> "_Head":
        load = partial(book.load_sheet, name, header_row=None, skip_rows=0, dtypes="string")
        sheet = load(n_rows=_HEAD_ROWS)
        numbers = _filled_rows(frame := sheet.to_polars())
        # Each load parses the whole sheet, so a second is only for one whose top is mostly empty.
        if 2 * len(numbers) < _HEAD_ROWS < sheet.total_height:
            numbers = _filled_rows(frame := load().to_polars())[:_HEAD_ROWS]
        rows = [[cell or "" for cell in frame.row(number)] for number in numbers]
        return cls(name, sheet.visible == "visible", rows, numbers.to_list())


def _filled_rows(frame: pl.DataFrame) -> pl.Series:
    """The places of the rows that are not empty."""
    if frame.is_empty():
        return pl.Series(dtype=pl.UInt32)
    return frame.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series().arg_true()


def _choose_sheet(file: str, book: Any, given: str | None, hints: Hints) -> _Head:
    """The one that was named, or else the only one that looks like the data."""
    names = book.sheet_names
    if given is not None:
        place = find_name(names, given)
        place = find_name(numbered(len(names)), given) if place is None else place
        if place is None:
            raise Error(f"{file}: there is no sheet {given!r}, only {listed(names)}")
        names = [names[place]]
    heads = [head for head in (_Head.of(book, name) for name in names) if head.rows]
    if not heads:
        raise Error(f"{file}: the {'workbook' if given is None else 'sheet'} is empty")

    def promise(head: _Head) -> tuple[int, ...]:
        matches = (named_header(head.rows, wanted).matches for wanted in (hints.names, USUAL_NAMES))
        return head.is_visible, *(min(found, 2) for found in matches), len(head.rows[0]) > 1

    best = [head for head in heads if promise(head) == max(map(promise, heads))]
    if len(best) > 1:
        raise Error(f"{file}: choose among {listed([head.name for head in best])} with --sheet")
    return best[0]


def _as_strings(column: pl.Series) -> pl.Series:
    strings = column.cast(str)
    return (
        strings.str.strip_suffix(".0")
        if column.dtype.is_float()
        else strings.str.strip_suffix(" 00:00:00.000").str.strip_suffix(" 00:00:00")
    )


def _check_size(source: Source) -> None:
    """The parser takes memory for every cell up to the furthest, and aborts if there is none."""
    with zipfile.ZipFile(source.content) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_EXPANDED_BYTES:
            raise Error(
                f"{source.name}: it decompresses to over the limit of {MAX_EXPANDED_BYTES:,} bytes"
            )
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            furthest, rows, tail = b"Z", 1, b""
            with archive.open(name) as sheet:
                while chunk := sheet.read(_CHUNK_BYTES):
                    chunk, tail = tail + chunk, chunk[-200:]
                    furthest = max({furthest, *_FAR_COLUMN.findall(chunk)}, key=_column_number)
                    last = chunk.rfind(b' r="', 0, max(0, chunk.rfind(b"c>")))
                    rows = int(cell[1]) if (cell := _CELL.match(chunk, last)) else rows
            if rows * _column_number(furthest) > MAX_SHEET_CELLS:
                raise Error(
                    f"{source.name}: a sheet reaches to {furthest.decode()}{rows}, "
                    f"over the limit of {MAX_SHEET_CELLS:,} cells"
                )


def _column_number(letters: bytes) -> int:
    return sum(
        (letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))
    )
