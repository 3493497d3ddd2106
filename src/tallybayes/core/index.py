"""Finding features by key."""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, offsets_of, run_offsets, spans
from tallybayes.core.kernels import kernel, prefetch, u64

# How many lookups ahead memory is requested: enough to hide a trip to main memory.
LOOKAHEAD = 160

_SLOTS_PER_KEY = 1.6
_FREE = np.iinfo(np.uint64).max
# A lookup reads this many slots without a branch, which settles nearly all of them.
_WINDOW = 3


class Index(NamedTuple):
    """A hash table over the keys of sorted cells. A feature is known by its slot.

    A key's home slot grows with the key, and it sits there or just behind its predecessor. So
    the table is built in one sequential pass, and a search stops at the first larger key.
    """

    table: Array
    homes: int
    slots: Array  # the slot of each distinct key, in order
    offsets: Array  # where each distinct key's cells start

    @classmethod
    def of(cls, cell_keys: Array) -> "Index":
        offsets = run_offsets(cell_keys).astype(np.uint32)
        size = len(offsets) - 1
        homes = int(size * _SLOTS_PER_KEY) + 1
        # Keys can be pushed past the last home. Room that they do not take is never touched.
        table, slots = np.empty(homes + size + _WINDOW, np.uint64), np.empty(size, np.uint32)
        table[:homes], free = _FREE, 0
        for span in spans(size):
            keys = cell_keys.take(offsets[span])
            ranks = np.arange(len(keys))
            placed = ((keys >> 32) * homes >> 32).view(np.int64) - ranks
            placed[0] = max(placed[0], free)
            placed = np.maximum.accumulate(placed) + ranks
            table[placed], slots[span], free = keys, placed, int(placed[-1]) + 1
        end = max(homes, free)
        table[end : end + _WINDOW] = _FREE
        return cls(table[: end + _WINDOW], homes, slots, offsets)

    @property
    def unknown(self) -> int:
        """The slot that stands for every key that is not in the table."""
        return len(self.table) - 1

    def find(self, keys: Array) -> Array:
        slots = np.empty(len(keys), np.uint32)
        _find(keys, self.table, self.homes, slots)
        return slots

    def by_slot(self, values: Array, dtype: type[np.generic]) -> Array:
        """Move one value for each distinct key to its slot. Other slots get 0."""
        spread = np.zeros(len(self.table), dtype)
        spread[self.slots] = values
        return spread

    def slot_offsets(self, offsets: Array) -> Array:
        """Offsets of cells by distinct key, as offsets by slot."""
        return offsets_of(self.by_slot(np.diff(offsets), np.uint32), np.uint32)


@kernel(microseconds=1)
def _find(keys: Array, table: Array, homes: int, slots: Array) -> None:
    last, unknown = len(keys) - 1, u64(len(table) - 1)
    for index in range(len(keys)):
        soon = (keys[u64(min(index + LOOKAHEAD, last))] >> 32) * u64(homes) >> 32
        prefetch(table, soon)
        prefetch(table, soon + _WINDOW)
        key = keys[index]
        slot = home = (key >> 32) * u64(homes) >> 32
        for step in range(_WINDOW):
            slot += u64(table[u64(home + step)] < key)
        while table[slot] < key:
            slot += u64(1)
        slots[index] = slot if table[slot] == key else unknown
