"""Reading Parquet."""

from collections.abc import Iterator, Sequence

import polars as pl

from tallybayes.core.errors import Error
from tallybayes.sources.batch import BATCH_CHARACTERS, ROW_CHARACTERS, Batch, find_column
from tallybayes.sources.source import Source

_ROWS_AT_ONCE = 4096


def read_parquet(source: Source, wanted: Sequence[str], all_columns: bool) -> Iterator[Batch]:
    try:
        source.content.seek(0)
        table = pl.scan_parquet(source.content)
        names = table.collect_schema().names()
        found = sorted({find_column(source.name, names, name) for name in wanted})
        table = table if all_columns else table.select(pl.nth(found))
        total, done = table.select(pl.len()).collect().item(), 0
        for frame in _frames(table):
            numbers = range(done + 1, (done := done + frame.height) + 1)
            columns = [column.to_list() for column in frame]
            yield Batch(source.name, frame.columns, columns, numbers, "row", done / max(1, total))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise Error(f"{source.name}: the Parquet file is damaged: {cause}") from None


def _frames(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    parts, size = [table.clear().collect()], 0.0
    for part in table.collect_batches(chunk_size=_ROWS_AT_ONCE):
        parts.append(part)
        size += part.estimated_size() + ROW_CHARACTERS * part.height
        if size >= BATCH_CHARACTERS:
            yield pl.concat(parts)
            parts, size = parts[:1], 0
    yield pl.concat(parts)
