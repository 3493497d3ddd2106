"""Reading large CSV files with Polars, for as long as their rows are regular.

Polars is many times faster than the standard library, but fills short rows in silently and names
no line. So it gets only blocks that can be read in just one way. From the first other block on,
the standard library takes over.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from tallybayes.core.arrays import Array
from tallybayes.core.limits import MAX_LINE_BYTES
from tallybayes.sources.batch import ROW_CHARACTERS, Batch
from tallybayes.sources.source import Source

_QUOTE, _NEWLINE, _RETURN, _TAB = b'"\n\r\t'
_BLANK = r"^[\s\x1c-\x1f]*$"  # as `str.strip` has it
# In one block. Finding each takes many bytes, and only a damaged file has more.
_MOST_SEPARATORS = 15_000_000


class _Rows(NamedTuple):
    """The whole rows at the start of a block."""

    ends: Array  # the line on which each ends
    size: int
    has_stray_quotes: bool = False


def read_regular(
    source: Source,
    blocks: Iterator[bytes],
    separator: str,
    names: Sequence[str],
    line: int,
    size: int,
    rows_ahead: int,
) -> Generator[Batch, None, tuple[Iterator[bytes], int]]:
    """Returns the blocks that are left, and the number of lines before them.

    With tabs, a quote is a stray one if ``rows_ahead`` lines after it are rows themselves.
    """
    rest, schema = b"", {str(place): pl.String for place in range(len(names))}
    # Given a header, Polars takes no cell for a byte order mark or for a sign of compression.
    header = f"{separator.join(schema)}\n".encode()
    for block in blocks:
        block = rest + block
        found = _find_rows(block, ord(separator), len(names), rows_ahead)
        if found is None or len(rest) > MAX_LINE_BYTES:
            return chain([block], blocks), line
        ends, rest = found.ends, block[found.size :]
        if not len(ends):
            continue
        frame = pl.read_csv(
            header + memoryview(block)[: found.size],
            separator=separator,
            quote_char=None if found.has_stray_quotes else '"',
            schema=schema,
        )
        frame = _unquoted(frame) if found.has_stray_quotes else frame
        if frame.height != len(ends) or _has_empty_rows(frame):
            return chain([block], blocks), line
        numbers, step = line + 1 + np.append(0, ends[:-1]), max(1, size // ROW_CHARACTERS)
        for rows in (slice(start, start + step) for start in range(0, len(ends), step)):
            columns = frame[rows].get_columns()
            yield Batch(source.name, names, columns, numbers[rows], "line", source.fraction_read())
        line += int(ends[-1])
    return iter([rest]), line


def _find_rows(block: bytes, separator: int, width: int, rows_ahead: int) -> _Rows | None:
    """Nothing, unless all the rows are regular."""
    codes = np.frombuffer(block, np.uint8)
    newlines, quotes, returns = (
        np.flatnonzero(codes == code) for code in (_NEWLINE, _QUOTE, _RETURN)
    )
    is_separator = codes == separator
    if (codes.take(returns + 1, mode="clip") != _NEWLINE).any():
        return None
    if np.count_nonzero(is_separator) > _MOST_SEPARATORS:
        return None
    separators = np.flatnonzero(is_separator)

    def fill_rows(separators: Array, ends: Array) -> bool:
        return bool((np.diff(separators.searchsorted(ends), prepend=0) == width - 1).all())

    def rows(lines: Array, has_stray_quotes: bool = False) -> _Rows:
        return _Rows(lines + 1, int(newlines[lines[-1]]) + 1 if len(lines) else 0, has_stray_quotes)

    lines = np.flatnonzero(quotes.searchsorted(newlines) % 2 == 0)
    may_be_stray = separator == _TAB and len(lines) < len(newlines)
    if not may_be_stray and _enclose_fields(codes, quotes, separator):
        outside = (
            separators[(quotes.searchsorted(separators) & 1) == 0] if len(quotes) else separators
        )
        return rows(lines) if fill_rows(outside, newlines[lines]) else None
    if separator == _TAB and fill_rows(separators, newlines):
        return rows(np.arange(len(newlines) - rows_ahead), has_stray_quotes=True)
    return None


def _enclose_fields(codes: Array, quotes: Array, separator: int) -> bool:
    opening, closing = quotes[::2], quotes[1::2]
    beside = np.append(codes[opening[opening > 0] - 1], codes.take(closing + 1, mode="clip"))
    return bool(np.isin(beside, [separator, _QUOTE, _NEWLINE, _RETURN]).all())


def _unquoted(frame: pl.DataFrame) -> pl.DataFrame:
    """Quotes are taken off only in the rows where all of them are proper."""
    cells = pl.all().fill_null("")
    is_quoted = cells.str.starts_with('"')
    is_proper = pl.all_horizontal(~is_quoted | cells.str.contains('^"([^"]|"")*"$'))
    frame = frame.select(cells)
    proper = frame.select(is_proper).to_series()
    for name in frame.columns:
        places = (proper & frame[name].str.starts_with('"')).arg_true()
        inner = frame[name].gather(places).str.slice(1).str.head(-1).str.replace_all('""', '"')
        frame = frame.with_columns(frame[name].scatter(places, inner))
    return frame


def _has_empty_rows(frame: pl.DataFrame) -> bool:
    for name in frame.columns:
        frame = frame.filter(pl.col(name).fill_null("").str.contains(_BLANK))
        if not frame.height:
            return False
    return True
