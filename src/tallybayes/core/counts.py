"""A sparse table of whole numbers, by feature and class: the state of every model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, ranges
from tallybayes.core.kernels import helper, kernel, u64

_LOPSIDED, _RUN = 32, 8


class Counts(NamedTuple):
    """The cells that are not zero, in order of key and then of class.

    Equal tables have equal arrays, however they were reached.
    """

    keys: Array  # uint64
    classes: Array  # uint16
    values: Array  # int64

    @classmethod
    def allocate(cls, size: int) -> "Counts":
        return cls(np.empty(size, np.uint64), np.empty(size, np.uint16), np.empty(size, np.int64))

    @classmethod
    def join(cls, parts: Sequence["Counts"]) -> "Counts":
        """Join tables that cover ascending ranges of keys."""
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.keys)

    def select(self, cells: slice | Array) -> "Counts":
        return Counts(self.keys[cells], self.classes[cells], self.values[cells])

    def among(self, keys: Array) -> "Counts":
        """The cells of some sorted, distinct keys, found without a pass over all the others."""
        starts = self.keys.searchsorted(keys)
        return self.select(ranges(starts, self.keys.searchsorted(keys, side="right") - starts))

    def renumber(self, new_classes: Array) -> "Counts":
        """Give class ``c`` the number ``new_classes[c]``. The classes must keep their order."""
        if np.array_equal(new_classes, np.arange(len(new_classes))):
            return self
        return self._replace(classes=new_classes.astype(np.uint16)[self.classes])

    def plus(self, other: "Counts", sign: int = 1) -> "Counts":
        """Add ``other``, or subtract it with a ``sign`` of -1."""
        if not other.size:
            return self
        if not self.size and sign == 1:
            return other
        total = Counts.allocate(self.size + other.size)
        return total.select(slice(_merge(total.keys, self, other, sign, total)))


@helper
def put_cell(table: Counts, cell: int, key: int, label: int, value: int) -> None:
    table.keys[u64(cell)] = key
    table.classes[u64(cell)] = label
    table.values[u64(cell)] = value


@helper
def _copy(source: Counts, start: int, end: int, target: Counts, place: int) -> None:
    for step in range(end - start):
        target.keys[u64(place + step)] = source.keys[u64(start + step)]
    for step in range(end - start):
        target.classes[u64(place + step)] = source.classes[u64(start + step)]
    for step in range(end - start):
        target.values[u64(place + step)] = source.values[u64(start + step)]


@kernel(microseconds=1.5)
def _merge(_cells: Array, left: Counts, right: Counts, sign: int, total: Counts) -> int:
    i = j = size = 0
    is_lopsided = len(left.keys) > _LOPSIDED * len(right.keys)
    while i < len(left.keys) and j < len(right.keys):
        if is_lopsided:  # long runs are only copied, which a plain loop does several times faster
            end = i
            while end + _RUN < len(left.keys) and left.keys[u64(end + _RUN)] < right.keys[u64(j)]:
                end += _RUN
            _copy(left, i, end, total, size)
            i, size = end, size + end - i
        left_key, right_key = left.keys[u64(i)], right.keys[u64(j)]
        left_class, right_class = left.classes[u64(i)], right.classes[u64(j)]
        # Which side is next is a coin toss, so arithmetic beats branches here.
        same_key = left_key == right_key
        from_left = (left_key < right_key) | (same_key & (left_class <= right_class))
        from_right = (right_key < left_key) | (same_key & (right_class <= left_class))
        value = from_left * left.values[u64(i)] + from_right * sign * right.values[u64(j)]
        label = left_class if from_left else right_class
        put_cell(total, size, min(left_key, right_key), label, value)
        size += value != 0
        i += from_left
        j += from_right
    _copy(left, i, len(left.keys), total, size)
    size += len(left.keys) - i
    for cell in range(j, len(right.keys)):
        put_cell(total, size, right.keys[cell], right.classes[cell], sign * right.values[cell])
        size += 1
    return size
