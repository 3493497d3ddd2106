"""Turning rows of feature keys into `Counts`, on any number of threads.

One hash table for all cells would miss the processor's cache at nearly every step. So threads
first deal the keys into partitions by their top bits, and then each partition is summed and
sorted in a table that fits the cache. The partitions, joined, are the sorted whole.
"""

import threading
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.counts import Counts, put_cell
from tallybayes.core.kernels import helper, kernel, prefetch, u64
from tallybayes.core.threads import parallel_map

_KEYS_PER_PARTITION = 1 << 18
_MAX_PARTITION_BITS = 7
_KEYS_WORTH_THREADS = 1 << 16
# Any large odd number: it sends one key's classes to different slots.
_CLASS_STRIDE = 0x9E37_79B9_7F4A_7C15
# Slots are chosen by bits that lie between a key's weakly mixed low end and its partition.
_SLOT_SHIFT = 24
_KEYS_AHEAD = 16


class _Records(NamedTuple):
    keys: Array
    rows: Array

    @classmethod
    def allocate(cls, size: int) -> "_Records":
        return cls(np.empty(size, np.uint64), np.empty(size, np.uint32))


class Tally:
    """Collects rows of keys, and then counts them, once."""

    def __init__(self, expected: int) -> None:
        """Be generous with the keys expected: only the memory that is used gets touched."""
        self._records = _Records.allocate(expected)
        partitions = expected // _KEYS_PER_PARTITION
        self._bits = min(max(1, partitions.bit_length()), _MAX_PARTITION_BITS)
        self._used = 0
        self._runs: list[Array] = []  # for each `add`, where its share of each partition lies
        self._unexpected: list[tuple[Array, Array, int]] = []
        self._lock = threading.Lock()

    def add(self, keys: Array, offsets: Array, first_row: int) -> None:
        """Record consecutive rows, whose keys lie between ``offsets``. Thread-safe."""
        bounds = np.zeros((1 << self._bits) + 2, np.int64)
        with self._lock:
            if self._used + len(keys) > len(self._records.keys):
                # The records cannot move while other threads write to them.
                self._unexpected.append((keys, offsets, first_row))
                return
            bounds[0] = self._used
            self._used += len(keys)
            self._runs.append(bounds[:-1])
        _deal(keys, offsets, first_row, 64 - self._bits, bounds, self._records)

    def counts(self, classes: Array, amounts: Array, n_jobs: int | None) -> Counts:
        """Add each row's amount, which must be positive, to its class under each of its keys."""
        self._add_unexpected()
        if not self._used:
            return Counts.allocate(0)
        runs = np.stack(self._runs, axis=1)

        def count_partition(partition: int) -> Counts:
            starts, ends = runs[partition], runs[partition + 1]
            records = int((ends - starts).sum())
            slots = np.zeros(1 << (records + records // 2).bit_length(), np.uint32)
            cells = Counts.allocate(records + 1)
            size = _sum_cells(slots, self._records, starts, ends, classes, amounts, cells)
            return _sorted(cells.select(slice(1, size)), self._bits)

        threads = 1 if self._used < _KEYS_WORTH_THREADS else n_jobs
        partitions = parallel_map(count_partition, range(1 << self._bits), threads)
        del self._records  # by far the largest arrays: the result can have their memory
        return Counts.join(partitions)

    def _add_unexpected(self) -> None:
        if self._unexpected:
            size = self._used + sum(len(keys) for keys, _, _ in self._unexpected)
            self._records = _Records(*(np.resize(array, size) for array in self._records))
            while self._unexpected:
                self.add(*self._unexpected.pop())


def _sorted(cells: Counts, shared_bits: int) -> Counts:
    bits = cells.size.bit_length() + 1
    bounds = np.zeros((1 << bits) + 2, np.int64)
    result = Counts.allocate(cells.size)
    by_class = np.argsort(cells.classes, kind="stable")
    _sort_by_key(by_class, cells, 64 - shared_bits - bits, bounds, result)
    return result


@helper
def _plan_buckets(keys: Array, shift: int, bounds: Array) -> None:
    """Start a counting sort on the bits above ``shift``, placed from ``bounds[0]`` on.

    Bucket ``b`` is then filled at ``bounds[b + 1]``, which ends up as the start of the next.
    """
    mask = len(bounds) - 3
    for index in range(len(keys)):
        bounds[u64((keys[index] >> shift & mask) + 2)] += 1
    for bucket in range(1, len(bounds)):
        bounds[bucket] += bounds[bucket - 1]


@helper
def _next_place(key: int, shift: int, bounds: Array) -> int:
    cursor = u64((key >> shift & len(bounds) - 3) + 1)
    place: int = bounds[cursor]
    bounds[cursor] = place + 1
    return u64(place)


@kernel(microseconds=0.8)
def _deal(
    keys: Array, offsets: Array, first_row: int, shift: int, bounds: Array, records: _Records
) -> None:
    _plan_buckets(keys, shift, bounds)
    for row in range(len(offsets) - 1):
        for index in range(offsets[row], offsets[row + 1]):
            key = keys[u64(index)]
            place = _next_place(key, shift, bounds)
            # The processor cannot follow so many streams by itself.
            prefetch(records.keys, place + _KEYS_AHEAD)
            prefetch(records.rows, place + 2 * _KEYS_AHEAD)
            records.keys[place] = key
            records.rows[place] = first_row + row


@kernel(microseconds=0.6)
def _sum_cells(
    slots: Array,
    records: _Records,
    starts: Array,
    ends: Array,
    classes: Array,
    amounts: Array,
    cells: Counts,
) -> int:
    """Fill ``cells`` from index 1 on, since 0 marks a free slot. Return where they end."""
    mask, size = u64(len(slots) - 1), 1
    for run in range(len(starts)):
        for record in range(starts[run], ends[run]):
            key, row = records.keys[u64(record)], records.rows[u64(record)]
            label = classes[row]
            slot = u64(key + label * _CLASS_STRIDE) >> _SLOT_SHIFT & mask
            # A free slot is read as a new cell, so nothing branches on whether this one is new.
            put_cell(cells, size, key, label, 0)
            cell = u64(slots[slot] + (slots[slot] == 0) * size)
            while (cells.keys[cell] ^ key) | (cells.classes[cell] ^ label):
                slot = u64(slot + 1) & mask
                cell = u64(slots[slot] + (slots[slot] == 0) * size)
            slots[slot] = cell
            cells.values[cell] += amounts[row]
            size += cell == u64(size)
    return size


@kernel(microseconds=2)
def _sort_by_key(order: Array, cells: Counts, shift: int, bounds: Array, result: Counts) -> None:
    """A stable sort of the cells taken in ``order``.

    Keys are spread evenly, so buckets leave each cell a step or two from its place.
    """
    _plan_buckets(cells.keys, shift, bounds)
    for index in range(len(order)):
        cell = u64(order[index])
        key = cells.keys[cell]
        place = _next_place(key, shift, bounds)
        put_cell(result, place, key, cells.classes[cell], cells.values[cell])
    keys, classes, values = result
    for index in range(1, len(keys)):
        key, label, value, place = keys[index], classes[index], values[index], index
        while place and keys[place - 1] > key:
            put_cell(result, place, keys[place - 1], classes[place - 1], values[place - 1])
            place -= 1
            put_cell(result, place, key, label, value)
