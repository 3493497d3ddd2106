"""Reading JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.sources.batch import Batch, find_column, in_batches
from tallybayes.sources.source import Source


def read_json_lines(source: Source, lines: Iterator[str], wanted: Sequence[str]) -> Iterator[Batch]:
    """The columns are the keys that the first batch has. An absent key is an empty cell."""
    names: list[str] = []
    for numbers, records in in_batches(_records(source.name, lines, wanted)):
        names = names or list(dict.fromkeys(key for record in records for key in record))
        if not names:
            raise Error(f"{source.name}: the file is empty")
        for name in wanted:
            find_column(source.name, names, name)
        columns = [[record.get(name) for record in records] for name in names]
        yield Batch(source.name, names, columns, numbers, "line", source.fraction_read())


def _records(
    name: str, lines: Iterator[str], wanted: Sequence[str]
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    spellings, exact = {plain_name(key): key for key in wanted}, set(wanted)
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply, or a number too long")
            raise Error(
                f"{name}, line {number}: not a line of JSON: {cause}; give one object on each line"
            ) from None
        if not isinstance(record, dict):
            raise Error(f"{name}, line {number}: not a JSON object; give one object on each line")
        if not exact <= record.keys():
            record = {spellings.get(plain_name(key), key): value for key, value in record.items()}
        yield number, len(line), record
