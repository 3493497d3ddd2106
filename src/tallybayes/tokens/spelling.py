"""From the keys of a model back to words."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from tallybayes.core.arrays import Array, is_among, offsets_of
from tallybayes.tokens import characters
from tallybayes.tokens.features import STEM_LETTERS
from tallybayes.tokens.keys import (
    EMPTY_HASH,
    END,
    HEAD_BITS,
    START,
    TAIL_BITS,
    stem_key,
    unchain,
    with_letter,
)
from tallybayes.tokens.tokenizer import Tokenizer
from tallybayes.tokens.vocabulary import MAX_LETTERS, Vocabulary

_MARKS = {START: "<s>", END: "</s>"}


def spelling_for(features: Array, vocabulary: Vocabulary) -> Vocabulary:
    """The words among some sorted keys, and one word for each stem among them."""
    words, stems = _stems_of(vocabulary)
    stems, firsts = np.unique(stems, return_index=True)
    is_needed = is_among(vocabulary.keys, features)
    is_needed[words[firsts[is_among(stems, features)]]] = True
    return vocabulary.among(vocabulary.keys[is_needed])


class Speller:
    """Spells the features of a model: ``not good``, ``<s> why``, ``wonde*``, ``不喜欢``."""

    def __init__(self, vocabulary: Vocabulary, features: Array, tokenizer: Tokenizer) -> None:
        self._vocabulary, self._features = vocabulary, features
        self._offsets = offsets_of(vocabulary.lengths)
        self._tails = (vocabulary.keys & TAIL_BITS).astype(np.uint16)
        self._joins_unspaced = tokenizer.name == "auto"

    def spell(self, key: int) -> str:
        return self._token(key) or self._sequence(key) or self._stem(key) or f"#{key:016x}"

    def _token(self, key: int) -> str | None:
        keys = self._vocabulary.keys
        word = int(keys.searchsorted(np.uint64(key)))
        if word < len(keys) and keys[word] == key:
            return self._letters(word, MAX_LETTERS - 1, "…")
        return _MARKS.get(key)

    def _letters(self, word: int, most: int, ellipsis: str) -> str:
        letters = self._vocabulary.letters[self._offsets[word] : self._offsets[word + 1]]
        return "".join(map(chr, letters[:most])) + ellipsis * (len(letters) > most)

    def _sequence(self, key: int) -> str | None:
        for last in [*self._vocabulary.keys[self._tails == key & TAIL_BITS].tolist(), END]:
            for head in self._with_head_bits(unchain(key, last)):
                if start := self._token(head) or self._sequence(head):
                    return self._join(start, self._token(last) or "")
        return None

    def _with_head_bits(self, bits: int) -> Iterator[int]:
        place = self._features.searchsorted(np.uint64(bits))
        candidates = [START, *self._features[place : place + 1].tolist()]
        return (key for key in candidates if key & HEAD_BITS == bits)

    def _join(self, start: str, end: str) -> str:
        both = characters.entry_of(start[-1]) & characters.entry_of(end[0])
        return (
            start + end if self._joins_unspaced and both & characters.UNSPACED else f"{start} {end}"
        )

    def _stem(self, key: int) -> str | None:
        words, keys = self._stems
        found = words[keys == key]
        return self._letters(found[0], STEM_LETTERS, "") + "*" if len(found) else None

    @cached_property
    def _stems(self) -> tuple[Array, Array]:
        return _stems_of(self._vocabulary)


def _stems_of(vocabulary: Vocabulary) -> tuple[Array, Array]:
    """The words that have a stem, and its key."""
    words = np.flatnonzero(vocabulary.lengths >= STEM_LETTERS)
    starts = offsets_of(vocabulary.lengths)[words]
    # The hash functions work on whole arrays as well as on numbers.
    states: Array | int = EMPTY_HASH
    for letter in range(STEM_LETTERS):
        codes = vocabulary.letters[starts + letter].astype(np.uint64)
        states = with_letter(states, codes)  # type: ignore[arg-type]
    return words, np.asarray(stem_key(states))  # type: ignore[arg-type]
