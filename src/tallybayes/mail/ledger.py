"""Learning and unlearning: the ledger and the counts change together.

The ledger holds each learned message's keys. Unlearning subtracts those and not a fresh parse,
so it is exact whatever delivery, or a later tallybayes, has done to the message.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.mail import recounting
from tallybayes.mail.features import KEY_BYTES, Features
from tallybayes.mail.records import COUNT_BITS, MAX_COUNT
from tallybayes.mail.store import Transaction
from tallybayes.mail.verdicts import Totals

# What a call did with a message.
LEARNED, MOVED, KNOWN, UNLEARNED, UNKNOWN = "learned", "moved", "known", "unlearned", "unknown"

# Each update rewrites most buckets, so it should bring many messages; their keys bound memory.
_KEYS_AT_ONCE = 4_000_000
_ENTRY_COST_IN_KEYS = 50
# What is to be unlearned has its keys in the ledger, and may have many.
_KEYLESS_COST_IN_KEYS = 1_000


class Entry(NamedTuple):
    """A message as the ledger holds it."""

    identity: bytes
    label: int | None  # its place in `LABELS`; None asks for it to be unlearned
    keys: bytes = b""

    @classmethod
    def of_row(cls, identity: Any, label: Any, keys: Any) -> "Entry":
        if (
            (type(identity), type(keys)) != (bytes, bytes)
            or label not in (0, 1)
            or len(keys) % KEY_BYTES
        ):
            raise sqlite3.DatabaseError("an entry of its ledger is malformed")
        return cls(identity, label, keys)


def entries_of(
    identities: Sequence[bytes], labels: Sequence[int], features: Features
) -> list[Entry]:
    whole = np.asarray(features.keys).astype("<u8", copy=False)
    data = np.ndarray(
        len(whole), f"V{KEY_BYTES}", whole.view(np.uint8)[8 - KEY_BYTES :], 0, (8,)
    ).tobytes()
    bounds = [KEY_BYTES * offset for offset in features.offsets]
    return [
        Entry(identity, label, data[start:end])
        for identity, label, start, end in zip(identities, labels, bounds, bounds[1:], strict=False)
    ]


def _keys_of(entries: Sequence[Entry]) -> Array:
    data = b"".join([*(entry.keys for entry in entries), bytes(8 - KEY_BYTES)])
    # Eight bytes are read for each key, and those of its neighbour are shifted out.
    return np.ndarray(len(data) // KEY_BYTES, "<u8", data, 0, (KEY_BYTES,)) << 8 * (8 - KEY_BYTES)


def in_batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, keys = [], 0
    for entry in entries:
        batch.append(entry)
        keys += len(entry.keys) // KEY_BYTES
        keys += _ENTRY_COST_IN_KEYS if entry.keys else _KEYLESS_COST_IN_KEYS
        if keys >= _KEYS_AT_ONCE:
            yield batch
            batch, keys = [], 0
    if batch:
        yield batch


def update(transaction: Transaction, entries: Iterable[Entry]) -> Counter[str]:
    """Give each message its label, and say what that took."""
    execute, outcomes = transaction.connection.execute, Counter[str]()
    added, removed = [], []
    for entry in entries:
        row = execute("SELECT * FROM ledger WHERE identity = ?", entry[:1]).fetchone()
        old = row and Entry.of_row(*row)
        if old and old.label != entry.label:
            execute("DELETE FROM ledger WHERE identity = ?", entry[:1])
            removed.append(old)
        if entry.label is None:
            outcomes[UNLEARNED if old else UNKNOWN] += 1
        elif old and old.label == entry.label:
            outcomes[KNOWN] += 1
        else:
            execute("INSERT INTO ledger VALUES (?, ?, ?)", entry)
            added.append(entry)
            outcomes[MOVED if old else LEARNED] += 1
    if added or removed:
        _recount(transaction, added, removed)
    return outcomes


def _recount(transaction: Transaction, added: list[Entry], removed: list[Entry]) -> None:
    ham, spam, ham_features, spam_features, tokens = transaction.totals
    messages, features = [ham, spam], [ham_features, spam_features]
    for sign, entries in ((1, added), (-1, removed)):
        for label in (0, 1):
            sizes = [len(entry.keys) // KEY_BYTES for entry in entries if entry.label == label]
            messages[label] += sign * len(sizes)
            features[label] += sign * sum(sizes)
    if max(messages) > MAX_COUNT:
        raise Error(f"a store holds at most {MAX_COUNT:,} messages of each label")
    tokens += recounting.change(transaction, _occurrences(added), _occurrences(removed))
    transaction.put(Totals._make([*messages, *features, tokens]))


def _occurrences(entries: list[Entry]) -> Array:
    by_label = [[entry for entry in entries if entry.label == label] for label in (0, 1)]
    records = _keys_of(by_label[0] + by_label[1])
    records[sum(len(entry.keys) for entry in by_label[0]) // KEY_BYTES :] |= 1 << COUNT_BITS
    records.sort()
    return records
