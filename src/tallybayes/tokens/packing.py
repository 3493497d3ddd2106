"""Laying texts end to end as UTF-8, ready for the kernels."""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, offsets_of, split_rows
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel, u64
from tallybayes.core.limits import MAX_TEXT_BYTES
from tallybayes.tokens import characters
from tallybayes.tokens.characters import IRREGULAR, KNOWN
from tallybayes.tokens.scanner import decode

TABLE = np.asarray(characters.TABLE)

# A thread's share of work at a time: its features stay in the cache, and the part that holds
# the GIL stays small beside the kernels.
_CHUNK_CHARACTERS = 1 << 18
_MIN_CHUNK_CHARACTERS = 1 << 15
_MIN_CHUNKS = 8


class Packed(NamedTuple):
    """Texts in which every character folds through its table entry."""

    data: bytes
    offsets: Array
    longest: int


def chunks_of(texts: Sequence[str], row_cost: int = 16) -> list[slice]:
    """Cut ``texts`` into shares for threads, counting ``row_cost`` extra characters a row."""
    if len(texts) <= 1:
        return [slice(0, len(texts))]
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)) + row_cost)
    size = min(max(_MIN_CHUNK_CHARACTERS, offsets[-1] // _MIN_CHUNKS + 1), _CHUNK_CHARACTERS)
    return split_rows(offsets, size)


def pack(texts: Sequence[str]) -> Packed:
    encoded = _encode(texts)
    packed = _join(encoded)
    if packed.data.isascii():
        return packed
    irregular = _survey(packed, texts)
    if not irregular:
        return packed
    normal = [characters.normalise(texts[row]) for row in irregular]
    normal_encoded = _encode(normal)
    _survey(_join(normal_encoded), normal)
    for row, data in zip(irregular, normal_encoded, strict=True):
        encoded[row] = data
    return _join(encoded)


def _encode(texts: Sequence[str]) -> list[bytes]:
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:  # a lone surrogate is a character like any other here
        return [text.encode(errors="surrogatepass") for text in texts]


def _join(encoded: list[bytes]) -> Packed:
    lengths = list(map(len, encoded))
    longest = max(lengths, default=0)
    if longest > MAX_TEXT_BYTES:
        raise Error(f"a text of {longest:,} bytes is over the limit of {MAX_TEXT_BYTES:,}")
    offsets = np.fromiter(accumulate(lengths, initial=0), np.int64, len(lengths) + 1)
    return Packed(b"".join(encoded), offsets, longest)


def _survey(packed: Packed, texts: Sequence[str]) -> list[int]:
    """Enter new characters in the table, and list the texts that need normalising."""
    findings = np.empty(len(texts), np.uint32)
    while (found := _inspect(packed.data, packed.offsets, TABLE, findings)) & KNOWN:
        characters.learn("".join(compress(texts, findings & KNOWN)))
    return np.flatnonzero(findings).tolist() if found else []


@kernel(microseconds=0.2)
def _inspect(data: bytes, offsets: Array, table: Array, findings: Array) -> int:
    """Flag each text `IRREGULAR` if a character is, and `KNOWN` if one is yet to be."""
    anywhere = 0
    for row in range(len(findings)):
        position, end = offsets[row], offsets[row + 1]
        highest = data[0]
        for index in range(position, end):  # vectorised, so ASCII texts cost next to nothing
            highest = max(highest, data[u64(index)])
        found = 0
        while highest >= 0x80 and position < end:
            code, position = decode(data, position)
            found |= (table[code] ^ KNOWN) & (KNOWN | IRREGULAR)
        findings[row] = found
        anywhere |= found
    return anywhere
