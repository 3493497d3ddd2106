"""Dropping repeated keys, since a feature counts once in a document. Needs no NumPy."""

from tallybayes.core.kernels import Buffer, helper, u64

# A set this sparse has so few collisions that its branches are predictable.
_SLOTS_PER_KEY = 8
_MAX_SPARSE_SLOTS = 1 << 16


@helper
def set_bits(keys: int) -> int:
    """For this many keys, `append_distinct` needs a ``seen`` of two to this power."""
    slots, bits = max(min(keys * _SLOTS_PER_KEY, _MAX_SPARSE_SLOTS), 2 * keys), 1
    while 1 << bits < slots:
        bits += 1
    return bits


@helper
def append_distinct(listed: Buffer, count: int, seen: Buffer, keys: Buffer, size: int) -> int:
    """Copy what is distinct in ``listed[:count]`` to ``keys[size:]``, and return the new size."""
    bits = set_bits(count)
    for free in range(1 << bits):
        seen[free] = 0
    for index in range(count):
        key = listed[index]
        slot = key >> 64 - bits
        while min(seen[slot], seen[slot] ^ key):  # neither free nor this key, in one test
            slot = u64(slot + 1 & (1 << bits) - 1)
        keys[u64(size)] = key
        size += seen[slot] == 0
        seen[slot] = key
    return size
