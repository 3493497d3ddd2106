"""Adding to a store's counts."""

import sqlite3

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.counts import Counts
from tallybayes.mail.features import KEY_BITS
from tallybayes.mail.records import BUCKET_SHIFT, COUNT_BITS, MAX_COUNT
from tallybayes.mail.store import Transaction

# Buckets are changed this many at a time, so that memory does not grow with the store.
_BUCKETS_AT_ONCE = 512


def _load(transaction: Transaction, buckets: set[int]) -> Counts:
    return unpack(np.frombuffer(b"".join(blob for _, blob in transaction.buckets(buckets)), "<u8"))


def unpack(records: Array) -> Counts:
    labels = (records >> COUNT_BITS).astype(np.uint16) & 1
    return Counts(records & KEY_BITS, labels, (records & MAX_COUNT).view(np.int64))


def _distinct(cells: Counts) -> int:
    return cells.size - int(np.count_nonzero(cells.keys[1:] == cells.keys[:-1]))


def add(transaction: Transaction, change: Counts) -> int:
    """Add counts, some of which may be negative. Return how many more features there are."""
    bounds, growth = run_offsets(change.keys >> BUCKET_SHIFT), 0
    for first in range(0, len(bounds) - 1, _BUCKETS_AT_ONCE):
        part = bounds[first : first + _BUCKETS_AT_ONCE + 1]
        buckets = change.keys[part[:-1]] >> BUCKET_SHIFT
        before = _load(transaction, set(buckets.tolist()))
        after = before.plus(change.select(slice(part[0], part[-1])))
        if (after.values < 0).any():
            raise sqlite3.DatabaseError("its counts and its ledger disagree")
        _save(transaction, buckets, after)
        growth += _distinct(after) - _distinct(before)
    return growth


def _save(transaction: Transaction, buckets: Array, cells: Counts) -> None:
    records = (
        cells.keys | cells.classes.astype(np.uint64) << COUNT_BITS | cells.values.view(np.uint64)
    )
    starts = (8 * records.searchsorted(buckets << BUCKET_SHIFT)).tolist()
    data = records.astype("<u8", copy=False).tobytes()
    blobs = [
        (number, data[start:end])
        for number, start, end in zip(buckets.tolist(), starts, [*starts[1:], None], strict=True)
    ]
    execute = transaction.connection.executemany
    execute("REPLACE INTO counts VALUES (?, ?)", [row for row in blobs if row[1]])
    execute("DELETE FROM counts WHERE bucket = ?", [row[:1] for row in blobs if not row[1]])
