"""How a store packs its counts, and finding a feature's among them.

A record is 64 bits: a feature's key, one bit of label, and a count of messages. Records are kept
sorted, in a bucket for each value of their top bits. Buckets write and load ten times as fast as
a row for each feature would, and cost the same for one message.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from tallybayes.core.kernels import Buffer, helper, prefetch, u64

COUNT_BITS = 23
MAX_COUNT = (1 << COUNT_BITS) - 1
BUCKET_SHIFT = 50
BUCKETS = 1 << 64 - BUCKET_SHIFT

# A key's bits just below its bucket's say how far into the bucket it stands.
_FRACTION_BITS = 16
# So many records on each side of a guess are compared at once, in vector instructions.
_REACH = 8


class Table(NamedTuple):
    """Some or all buckets, end to end, between sentinels that stop every search."""

    records: Buffer
    starts: Buffer
    sizes: Buffer

    @classmethod
    def of(cls, buckets: Iterable[tuple[int, bytes]]) -> "Table":
        """A key can be looked up if its bucket, or the fact that it is empty, is given."""
        records = array("Q", [0] * (_REACH + 1))
        starts, sizes = array("I", [0]) * BUCKETS, array("I", [0]) * BUCKETS
        for number, blob in buckets:
            starts[number], sizes[number] = len(records), len(blob) // records.itemsize
            records.frombytes(blob)
        records.extend([u64(-1)] * (_REACH + 2))
        return cls(records, starts, sizes)


@helper
def _guess(table: Table, key: int) -> int:
    """Keys are spread evenly, so this is within a few places of the truth."""
    bucket = key >> BUCKET_SHIFT
    fraction = key >> BUCKET_SHIFT - _FRACTION_BITS & (1 << _FRACTION_BITS) - 1
    return u64(table.starts[bucket] + (fraction * table.sizes[bucket] >> _FRACTION_BITS))


@helper
def prefetch_record(table: Table, key: int) -> None:
    place = _guess(table, key)
    for step in (-_REACH, 0, _REACH):
        prefetch(table.records, place + step)


@helper
def counts_of(table: Table, key: int) -> tuple[int, int]:
    """How many ham and how many spam had a feature."""
    records, place = table.records, _guess(table, key)
    if not place:  # the bucket is empty
        return 0, 0
    window = place = u64(place - _REACH)
    for step in range(2 * _REACH):
        place += u64(records[u64(window + step)] <= key)
    while records[u64(place - 1)] > key:
        place -= u64(1)
    while records[place] <= key:
        place += u64(1)
    first, second = u64(records[place] - key), u64(records[u64(place + 1)] - key)
    # Less the key, this feature's records are its label bit and its count.
    ham = (first >> COUNT_BITS == 0) * (first & MAX_COUNT)
    spam = (first >> COUNT_BITS == 1) * (first & MAX_COUNT)
    return ham, spam + (second >> COUNT_BITS == 1) * (second & MAX_COUNT)
