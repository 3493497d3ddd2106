"""Reading a file in whichever format it has."""

import re
from collections.abc import Generator, Sequence
from itertools import chain
from typing import IO

from tallybayes.core.errors import Error
from tallybayes.sources.batch import Batch
from tallybayes.sources.delimited import read_delimited
from tallybayes.sources.json_lines import read_json_lines
from tallybayes.sources.source import lines_of, open_source

_PARQUET_SIGNATURE = b"PAR1"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_JSON_START = re.compile(r'\s*\{\s*"')


def read_batches(
    path: str,
    wanted: Sequence[str],
    *,
    encoding: str | None = None,
    all_columns: bool = False,
    spools: dict[str, IO[bytes]] | None = None,
) -> Generator[Batch, None, None]:
    """At least one batch, which has the ``wanted`` columns and perhaps others."""
    with open_source(path, spools) as source:
        signature = source.start(len(_PARQUET_SIGNATURE))
        if signature in _WORKBOOK_SIGNATURES:
            raise Error(f"{source.name}: this is a workbook or an archive; save it as CSV")
        if signature == _PARQUET_SIGNATURE:
            from tallybayes.sources.parquet import read_parquet

            yield from read_parquet(source, wanted, all_columns)
            return
        lines = lines_of(source, encoding)
        first = next(lines, "\n")
        is_json = _JSON_NAME.search(path) or _JSON_START.match(first)
        reader = read_json_lines if is_json else read_delimited
        yield from reader(source, chain([first], lines), wanted)
