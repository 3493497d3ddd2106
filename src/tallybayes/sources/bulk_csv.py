"""Reading large CSV files with Polars, for as long as their rows are regular.

Polars is many times faster than the standard library, but fills short rows in silently and names
no line. So it gets only blocks that can be read in just one way. From the first other block on,
the standard library takes over.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from tallybayes.core.arrays import Array
from tallybayes.core.limits import MAX_LINE_BYTES
from tallybayes.sources.batch import ROW_CHARACTERS, Batch
from tallybayes.sources.source import Source

_QUOTE, _NEWLINE, _RETURN, _TAB = b'"\n\r\t'


def read_regular(
    source: Source,
    blocks: Iterator[bytes],
    separator: str,
    names: Sequence[str],
    line: int,
    size: int,
) -> Generator[Batch, None, tuple[Iterator[bytes], int]]:
    """Returns the blocks that are left, and the number of lines before them."""
    rest, schema = b"", {str(place): pl.String for place in range(len(names))}
    for block in blocks:
        block = rest + block
        found = _find_rows(np.frombuffer(block, np.uint8), ord(separator), len(names))
        if found is None or len(rest) > MAX_LINE_BYTES:
            return chain([block], blocks), line
        ends, end = found
        rest = block[end:]
        if not len(ends):
            continue
        frame = pl.read_csv(
            block[:end] if rest else block, has_header=False, separator=separator, schema=schema
        )
        if frame.height != len(ends) or _has_empty_rows(frame):
            return chain([block], blocks), line
        numbers, step = line + 1 + np.append(0, ends[:-1]), max(1, size // ROW_CHARACTERS)
        for rows in (slice(start, start + step) for start in range(0, len(ends), step)):
            columns = frame[rows].get_columns()
            yield Batch(source.name, names, columns, numbers[rows], "line", source.fraction_read())
        line += int(ends[-1])
    return iter([rest]), line


def _find_rows(codes: Array, separator: int, width: int) -> tuple[Array, int] | None:
    """The line on which each whole row ends, and the offset after the last; if all are regular."""
    newlines, quotes = np.flatnonzero(codes == _NEWLINE), np.flatnonzero(codes == _QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    beside = np.append(codes[opening[opening > 0] - 1], codes.take(closing + 1, mode="clip"))
    returns = np.flatnonzero(codes == _RETURN)
    if (
        not np.isin(beside, [separator, _QUOTE, _NEWLINE, _RETURN]).all()
        or (codes.take(returns + 1, mode="clip") != _NEWLINE).any()
    ):
        return None
    lines = np.flatnonzero(quotes.searchsorted(newlines) % 2 == 0)
    if separator == _TAB and len(lines) < len(newlines):  # the quotes may be stray ones
        return None
    separators = np.flatnonzero(codes == separator)
    if len(quotes):
        separators = separators[quotes.searchsorted(separators) % 2 == 0]
    before = separators.searchsorted(newlines[lines])
    if (np.diff(before, prepend=0) != width - 1).any():
        return None
    return lines + 1, int(newlines[lines[-1]]) + 1 if len(lines) else 0


def _has_empty_rows(frame: pl.DataFrame) -> bool:
    for name in frame.columns:
        frame = frame.filter(pl.col(name).fill_null("").str.strip_chars() == "")
        if not frame.height:
            return False
    return True
