"""Changing a store's counts."""

import sqlite3

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.counts import Counts
from tallybayes.mail.features import KEY_BITS
from tallybayes.mail.records import BUCKET_SHIFT, BUCKETS, COUNT_BITS, MAX_COUNT
from tallybayes.mail.store import Transaction

# Buckets are changed this many at a time, so that memory does not grow with the store.
_BUCKETS_AT_ONCE = 512
_LOWEST_RECORDS = np.arange(BUCKETS, dtype=np.uint64) << BUCKET_SHIFT


def _load(transaction: Transaction, buckets: set[int]) -> Counts:
    return _unpack(np.frombuffer(b"".join(blob for _, blob in transaction.buckets(buckets)), "<u8"))


def _unpack(records: Array) -> Counts:
    labels = (records >> COUNT_BITS).astype(np.uint16) & 1
    return Counts(records & KEY_BITS, labels, (records & MAX_COUNT).view(np.int64))


def _distinct(cells: Counts) -> int:
    return cells.size - int(np.count_nonzero(cells.keys[1:] == cells.keys[:-1]))


def _count(occurrences: Array) -> Counts:
    """Every message adds 1, so sorting has done all that a `Tally` would."""
    runs = run_offsets(occurrences)
    return _unpack(occurrences[runs[:-1]] | np.diff(runs).view(np.uint64))


def _within(occurrences: Array, buckets: Array) -> Array:
    low, high = buckets[0] << BUCKET_SHIFT, buckets[-1] << BUCKET_SHIFT | (1 << BUCKET_SHIFT) - 1
    return occurrences[occurrences.searchsorted(low) : occurrences.searchsorted(high, "right")]


def _is_touched(occurrences: Array) -> Array:
    """For each bucket."""
    return np.diff(occurrences.searchsorted(_LOWEST_RECORDS), append=len(occurrences)) > 0


def change(transaction: Transaction, added: Array, removed: Array) -> int:
    """Count some occurrences in and others out. Return how many more features there are.

    Occurrences are sorted records with no count: one for each message that has the feature.
    """
    touched = np.flatnonzero(_is_touched(added) | _is_touched(removed)).astype(np.uint64)
    growth = 0
    for first in range(0, len(touched), _BUCKETS_AT_ONCE):
        buckets = touched[first : first + _BUCKETS_AT_ONCE]
        before = _load(transaction, set(buckets.tolist()))
        after = before.plus(_count(_within(added, buckets)))
        after = after.plus(_count(_within(removed, buckets)), -1)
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
