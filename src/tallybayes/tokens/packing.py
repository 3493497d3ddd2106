"""Laying texts end to end as code points, ready for the kernels."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel, u64
from tallybayes.core.limits import MAX_TEXT_CHARACTERS
from tallybayes.tokens import characters
from tallybayes.tokens.characters import IRREGULAR, KNOWN

TABLE = np.asarray(characters.TABLE)


class Packed(NamedTuple):
    """Texts in which every character folds through its table entry."""

    codes: Array
    offsets: Array
    longest: int


def lengths_of(texts: Sequence[str]) -> Array:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def pack(texts: Sequence[str]) -> Packed:
    packed, irregular = _survey(texts)
    if not irregular:
        return packed
    texts = list(texts)
    for row in irregular:
        texts[row] = characters.normalise(texts[row])
    return _survey(texts)[0]


def _survey(texts: Sequence[str]) -> tuple[Packed, list[int]]:
    """Pack texts, enter their new characters in the table, and list those to normalise."""
    joined, offsets = "".join(texts), np.empty(len(texts) + 1, np.int64)
    longest = _accumulate(lengths_of(texts), offsets)
    if longest > MAX_TEXT_CHARACTERS:
        raise Error(
            f"a text of {longest:,} characters is over the limit of {MAX_TEXT_CHARACTERS:,}"
        )
    # NumPy holds strings as code points. A lone surrogate is one like any other.
    codes = np.array([joined]).view(np.uint32)[: len(joined)]
    packed = Packed(codes, offsets, longest)
    if joined.isascii():
        return packed, []
    findings = np.empty(len(texts), np.uint32)
    while (found := _inspect(codes, offsets, TABLE, findings)) & KNOWN:
        characters.learn("".join(compress(texts, findings & KNOWN)))
    return packed, np.flatnonzero(findings).tolist() if found else []


@kernel(microseconds=0.2)
def _accumulate(lengths: Array, offsets: Array) -> int:
    """`offsets_of`, and the longest row, in a fifth of the time when there is one row."""
    longest = offsets[0] = 0
    for row in range(len(lengths)):
        offsets[row + 1] = offsets[row] + lengths[row]
        longest = max(longest, lengths[row])
    return longest


@kernel(microseconds=0.2)
def _inspect(codes: Array, offsets: Array, table: Array, findings: Array) -> int:
    """Flag each text `IRREGULAR` if a character is, and `KNOWN` if one is yet to be."""
    anywhere = 0
    for row in range(len(findings)):
        bits = found = 0
        for index in range(offsets[row], offsets[row + 1]):
            bits |= codes[u64(index)]
        if bits >= 0x80:  # that loop is vectorised, so ASCII texts cost next to nothing
            for index in range(offsets[row], offsets[row + 1]):
                found |= (table[codes[u64(index)]] ^ KNOWN) & (KNOWN | IRREGULAR)
        findings[row] = found
        anywhere |= found
    return anywhere
