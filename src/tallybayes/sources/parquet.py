"""Reading Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from tallybayes.core.errors import Error
from tallybayes.sources.batch import ROW_CHARACTERS, Batch, check_width
from tallybayes.sources.source import Source

_ROWS_AT_ONCE = 4096
_WINDOW_ROWS, _WINDOW_BYTES = 1 << 20, 1 << 25


class Parquet(NamedTuple):
    names: Sequence[str]
    height: int
    rows: range  # those to read
    has_header: bool = True

    @classmethod
    def of(cls, source: Source) -> "Parquet":
        with _scanned(source) as table:
            check_width(source.name, len(names := table.collect_schema().names()))
            if not names:
                raise Error(f"{source.name}: the file is empty")
            height = table.select(pl.len()).collect().item()
            return cls(names, height, range(height))

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        names, done = self.names if whole else needed, self.rows.start
        # Polars reads far ahead and keeps what it has read mapped, so each scan gets a window.
        step = min(_WINDOW_ROWS, max(_ROWS_AT_ONCE, _WINDOW_BYTES * self.height // source.size))
        for start in range(done, self.rows.stop, step):
            with _scanned(source) as table:
                table = table.select(pl.nth(list(map(self.names.index, names))))
                for frame in _frames(table.slice(start, min(step, self.rows.stop - start)), size):
                    numbers = range(done + 1, done + frame.height + 1)
                    done += frame.height
                    fraction = (done - self.rows.start) / len(self.rows)
                    # Polars takes a name such as ^a$ for a pattern, even in a series' own methods.
                    columns = [column.alias("") for column in frame]
                    yield Batch(source.name, names, columns, numbers, "row", fraction)


@contextmanager
def _scanned(source: Source) -> Iterator[pl.LazyFrame]:
    try:
        source.content.seek(0)
        yield pl.scan_parquet(source.content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise Error(
            f"{source.name}: the Parquet file is damaged, "
            f"or has a column that Polars cannot read: {cause}"
        ) from None


def _frames(table: pl.LazyFrame, size: int) -> Iterator[pl.DataFrame]:
    parts, total = [], 0.0
    for part in table.collect_batches(chunk_size=_ROWS_AT_ONCE):
        parts.append(part)
        total += part.estimated_size() + ROW_CHARACTERS * part.height
        if total >= size:
            yield pl.concat(parts, rechunk=True)
            parts, total = [], 0
    if total:
        yield pl.concat(parts, rechunk=True)
