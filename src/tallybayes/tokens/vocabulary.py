"""How tokens are spelled, so that a model can be read by people."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, is_among, offsets_of, ranges, run_offsets
from tallybayes.core.kernels import helper, prefetch, u64
from tallybayes.tokens.characters import CODE
from tallybayes.tokens.scanner import Tokens

# The key covers a whole token. Of its spelling, this many letters are kept.
MAX_LETTERS = 64
_LOOKAHEAD = 32


class Vocabulary(NamedTuple):
    """Token keys, each with its folded spelling. `union` sorts them and drops repeats."""

    keys: Array  # uint64
    lengths: Array  # uint8
    letters: Array  # uint32 code points, word after word

    @classmethod
    def allocate(cls, size: int) -> "Vocabulary":
        return cls(np.empty(size, np.uint64), np.empty(size, np.uint8), np.empty(size, np.uint32))

    @classmethod
    def union(cls, parts: Sequence["Vocabulary"]) -> "Vocabulary":
        joined = cls(
            *(np.concatenate(arrays) for arrays in zip(cls.allocate(0), *parts, strict=True))
        )
        order = np.argsort(joined.keys)
        return joined._select(order[run_offsets(joined.keys[order])[:-1]])

    def plus(self, other: "Vocabulary") -> "Vocabulary":
        """`union`, for two that are sorted already."""
        new = other._select(np.flatnonzero(~is_among(other.keys, self.keys)))
        if not len(new.keys):
            return self
        places = self.keys.searchsorted(new.keys)
        letters = np.repeat(offsets_of(self.lengths)[places], new.lengths)
        return Vocabulary(*map(np.insert, self, (places, places, letters), new))

    def among(self, keys: Array) -> "Vocabulary":
        """Only the words whose keys are in this sorted array."""
        return self._select(np.flatnonzero(is_among(self.keys, keys)))

    def _select(self, words: Array) -> "Vocabulary":
        starts, lengths = offsets_of(self.lengths)[words], self.lengths[words]
        return Vocabulary(self.keys[words], lengths, self.letters[ranges(starts, lengths)])


class Notes(NamedTuple):
    """Where a kernel writes down the words of one chunk that its job has not met lately.

    All threads share ``seen``, a small table in which a new key evicts the old one. Evictions
    and races only cause a word to be noted again.
    """

    seen: Array
    words: Vocabulary
    used: Array  # of words, and of letters

    @classmethod
    def allocate(cls, seen: Array, size: int) -> "Notes":
        return cls(seen, Vocabulary.allocate(size), np.zeros(2, np.int64))

    def written(self) -> Vocabulary:
        (keys, lengths, letters), (words, used) = self.words, self.used
        return Vocabulary(keys[:words].copy(), lengths[:words].copy(), letters[:used].copy())


NO_NOTES = Notes.allocate(np.empty(0, np.uint64), 0)


def seen_table(characters: int) -> Array:
    """A `Notes.seen` to suit a job of this size."""
    return np.zeros(1 << min(max(8, characters.bit_length() - 2), 18), np.uint64)


@helper
def note_new_words(tokens: Tokens, count: int, notes: Notes) -> None:
    seen, words, used = notes
    mask = u64(len(seen) - 1)
    for token in range(count):
        prefetch(seen, tokens.keys[u64(min(token + _LOOKAHEAD, count - 1))] & mask)
        key = tokens.keys[token]
        if seen[key & mask] != key:
            seen[key & mask] = key
            start = tokens.starts[token] + 0
            length = min(tokens.ends[token] - start, MAX_LETTERS)
            words.keys[used[0]], words.lengths[used[0]] = key, length
            for letter in range(length):
                words.letters[used[1] + letter] = tokens.letters[start + letter] & CODE
            used[0] += 1
            used[1] += length
