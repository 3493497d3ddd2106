"""Laying texts end to end as code points, ready for the kernels. Needs no NumPy."""

import sys
from array import array
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.kernels import Buffer, kernel, u64
from tallybayes.core.limits import MAX_TEXT_CHARACTERS
from tallybayes.tokens import characters
from tallybayes.tokens.characters import IRREGULAR, KNOWN, TABLE

_UTF_32 = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
_STRETCH, _FEW_STRETCHES = 1_000, 8


class Packed(NamedTuple):
    """Texts in which every character folds through its table entry."""

    codes: Buffer
    offsets: Buffer
    longest: int


def pack(texts: Sequence[str]) -> Packed:
    packed, irregular = _survey(texts)
    if not irregular:
        return packed
    texts = list(texts)
    for row in irregular:
        texts[row] = _normalised(texts[row])
    return _survey(texts)[0]


def _normalised(text: str) -> str:
    """Only the stretches that need it. Nothing combines with a space that follows it."""
    cuts = [0]
    while (cut := text.find(" ", cuts[-1] + _STRETCH)) > 0:
        cuts.append(cut)
    if len(cuts) < _FEW_STRETCHES:
        return characters.normalise(text)
    stretches = [text[start:end] for start, end in pairwise([*cuts, len(text)])]
    for place in _survey(stretches)[1]:
        stretches[place] = characters.normalise(stretches[place])
    return "".join(stretches)


def _survey(texts: Sequence[str]) -> tuple[Packed, list[int]]:
    """Pack texts, enter their new characters in the table, and list those to normalise."""
    joined, offsets = "".join(texts), array("q", [0, *map(len, texts)])
    longest = _accumulate(offsets)
    if longest > MAX_TEXT_CHARACTERS:
        raise Error(
            f"a text of {longest:,} characters is over the limit of {MAX_TEXT_CHARACTERS:,}"
        )
    # A lone surrogate is a character like any other here.
    codes = memoryview(joined.encode(_UTF_32, "surrogatepass")).cast("I")
    packed = Packed(codes, offsets, longest)
    if joined.isascii():
        return packed, []
    findings = array("I", [0]) * len(texts)
    while (found := _inspect(codes, offsets, TABLE, findings)) & KNOWN:
        characters.learn("".join(compress(texts, map(KNOWN.__and__, findings))))
    return packed, list(compress(range(len(texts)), findings)) if found else []


@kernel(microseconds=0.2)
def _accumulate(lengths: Buffer) -> int:
    """Turn lengths into their running totals, and return the longest."""
    longest = 0
    for row in range(1, len(lengths)):
        longest = max(longest, lengths[row])
        lengths[row] += lengths[row - 1]
    return longest


@kernel(microseconds=0.2)
def _inspect(codes: Buffer, offsets: Buffer, table: Buffer, findings: Buffer) -> int:
    """Flag each text `IRREGULAR` if a character is, and `KNOWN` if one lacks that flag."""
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
