"""Reading JSON Lines."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.sources.batch import ROW_CHARACTERS, Batch, check_width, listed
from tallybayes.sources.decoding import CHUNK_BYTES, blocks_of
from tallybayes.sources.source import Source

Record: TypeAlias = dict[str, Any]
Numbers: TypeAlias = Sequence[int]

log = logging.getLogger("tallybayes")

_DIGITS_AS_ZEROS, _LONG_NUMBER = bytes.maketrans(b"123456789", b"0" * 9), b"0" * 19


class JsonLines(NamedTuple):
    """The columns are the keys of the first lines. An absent key is an empty cell."""

    encoding: str
    names: Sequence[str]
    late_keys: set[str]  # those that the user has been told of
    has_header: bool = True

    @classmethod
    def of(cls, source: Source, encoding: str) -> "JsonLines":
        for _, records in _records(source, encoding, CHUNK_BYTES):
            # Keys that differ in spelling are one column, unless the first line has both.
            names, seen = list(records[0]), set(map(plain_name, records[0]))
            for key in dict.fromkeys(chain.from_iterable(records)):
                if plain_name(key) not in seen:
                    names.append(key)
                    seen.add(plain_name(key))
            check_width(source.name, len(names))
            return cls(encoding, names, set())
        return cls(encoding, [], set())

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        names = self.names if whole else needed
        for numbers, records in _records(source, self.encoding, size):
            columns = _columns(records, names)
            if whole or any(None in column for column in columns):
                columns = _columns(self._respelled(source.name, records, whole), names)
            yield Batch(source.name, names, columns, numbers, "line", source.fraction_read())

    def _respelled(self, file: str, records: list[Record], whole: bool) -> list[Record]:
        if not (strange := set(chain.from_iterable(records)).difference(self.names)):
            return records
        spellings = {plain_name(name): name for name in self.names}
        usual = {
            key: spellings[plain] for key in strange if (plain := plain_name(key)) in spellings
        }
        if whole and not self.late_keys and len(usual) < len(strange):
            self.late_keys.update(strange - usual.keys())
            keys = listed(sorted(self.late_keys))
            log.warning("%s: leaving out %s, which the first lines do not have.", file, keys)
        return [{usual.get(key, key): row[key] for key in row} for row in records]


def _columns(records: list[Record], names: Sequence[str]) -> list[list[Any]]:
    return [list(map(dict.get, records, repeat(name))) for name in names]


def _records(source: Source, encoding: str, size: int) -> Iterator[tuple[Numbers, list[Record]]]:
    done, step = 0, max(1, size // ROW_CHARACTERS)
    for block in blocks_of(source, encoding, size):
        numbers: Numbers
        if records := _all_at_once(block):
            numbers = range(done + 1, (done := done + len(records)) + 1)
        else:
            lines = list(enumerate(map(bytes.decode, block.splitlines()), done + 1))
            filled, done = {at: line for at, line in lines if line.strip()}, done + len(lines)
            numbers = list(filled)
            records = [_record(f"{source.name}, line {at}", filled[at]) for at in numbers]
        for start in range(0, len(records), step):
            yield numbers[start : start + step], records[start : start + step]


def _all_at_once(block: bytes) -> list[Record]:
    """Several times faster than line by line. Nothing, unless each line is an object."""
    import orjson

    body = block.removesuffix(b"\n")
    # orjson is the faster, but rounds a whole number past 64 bits.
    loads: Any = json.loads if _LONG_NUMBER in body.translate(_DIGITS_AS_ZEROS) else orjson.loads
    with suppress(ValueError, RecursionError):
        records = loads(b"[%b]" % body.replace(b"\n", b"\n,"))
        if len(records) == body.count(b"\n") + 1 and set(map(type, records)) == {dict}:
            return records
    return []


def _record(place: str, line: str) -> Record:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply, or a number too long")
        raise Error(f"{place}: not a line of JSON: {cause}; give one object on each line") from None
    if not isinstance(record, dict):
        raise Error(f"{place}: not a JSON object; give one object on each line")
    return record
