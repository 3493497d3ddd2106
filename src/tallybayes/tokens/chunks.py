"""Sharing texts out among threads."""

from collections.abc import Sequence

from tallybayes.core.arrays import lengths_of, offsets_of, split_rows
from tallybayes.tokens.features import expect_characters

# A thread's share of work at a time: its features stay in the cache, and the part that holds
# the GIL stays small beside the kernels.
_CHUNK_CHARACTERS = 1 << 18
_MIN_CHUNK_CHARACTERS = 1 << 15
_MIN_CHUNKS = 4


def chunks_of(texts: Sequence[str], row_cost: int = 16) -> list[slice]:
    """Cut ``texts`` into shares for threads, counting ``row_cost`` extra characters a row."""
    if len(texts) <= 1:
        return [slice(0, len(texts))]
    offsets = offsets_of(lengths_of(texts) + row_cost)
    expect_characters(offsets[-1])
    size = min(max(_MIN_CHUNK_CHARACTERS, offsets[-1] // _MIN_CHUNKS + 1), _CHUNK_CHARACTERS)
    return split_rows(offsets, size)
