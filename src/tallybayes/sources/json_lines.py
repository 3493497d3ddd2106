"""Reading JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.sources.batch import Batch, check_width
from tallybayes.sources.decoding import CHUNK_BYTES
from tallybayes.sources.plain_lines import numbered_lines
from tallybayes.sources.source import Source


class JsonLines(NamedTuple):
    """The columns are the keys of the first lines. An absent key is an empty cell."""

    encoding: str
    names: Sequence[str]
    has_header: bool = True

    @classmethod
    def of(cls, source: Source, encoding: str) -> "JsonLines":
        for numbers, lines in numbered_lines(source, encoding, CHUNK_BYTES):
            keys = dict.fromkeys(chain.from_iterable(_records(source.name, numbers, lines)))
            check_width(source.name, len(keys))
            # Keys that differ in spelling are one column, unless one line has both.
            first = _records(source.name, numbers[:1], lines[:1])[0]
            others = {plain_name(key): key for key in reversed(keys)}
            for key in first:
                others.pop(plain_name(key), None)
            return cls(encoding, [key for key in keys if key in first or key in others.values()])
        return cls(encoding, [])

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        names, known = self.names if whole else needed, set(self.names)
        spellings = {plain_name(name): name for name in self.names}
        for numbers, lines in numbered_lines(source, self.encoding, size):
            records = _records(source.name, numbers, lines)
            if strange := set(chain.from_iterable(records)) - known:
                usual = {key: spellings.get(plain_name(key), key) for key in strange}
                records = [{usual.get(key, key): row[key] for key in row} for row in records]
            columns = [[record.get(name) for record in records] for name in names]
            yield Batch(source.name, names, columns, numbers, "line", source.fraction_read())


def _records(name: str, numbers: Sequence[int], lines: list[str]) -> list[dict[str, Any]]:
    with suppress(ValueError, RecursionError):  # one call for all is several times faster
        records = json.loads(f"[{','.join(lines)}]")
        if len(records) == len(lines) and set(map(type, records)) == {dict}:
            return records
    return [
        _record(f"{name}, line {number}", line) for number, line in zip(numbers, lines, strict=True)
    ]


def _record(place: str, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply, or a number too long")
        raise Error(f"{place}: not a line of JSON: {cause}; give one object on each line") from None
    if not isinstance(record, dict):
        raise Error(f"{place}: not a JSON object; give one object on each line")
    return record
