"""The features of the textbook models: words and their runs, without punctuation."""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import helper, kernel, u64
from tallybayes.tokens.characters import UNSPACED, WORD
from tallybayes.tokens.distinct import append_distinct, set_bits
from tallybayes.tokens.features import Features, Located, Workspace, workspace_for
from tallybayes.tokens.keys import END, chain
from tallybayes.tokens.packing import Packed
from tallybayes.tokens.scanner import Rules, Tokens, scan
from tallybayes.tokens.vocabulary import NO_NOTES, Notes, note_new_words

# Ways to list the runs that end at each word.
ALL = 0
DISTINCT = 1  # each once in a text
# For a chain, 2 * longest - 1 keys a word: its runs, shortest first, then those that end just
# before it and are its contexts. `END`, which no textbook model has, fills the gaps.
WITH_CONTEXTS = 2


class Ngrams(NamedTuple):
    """Runs of one word up to ``longest``."""

    longest: int
    listing: int

    @property
    def keys_per_word(self) -> int:
        return 2 * self.longest - 1 if self.listing == WITH_CONTEXTS else self.longest

    def most_features(self, characters: int, texts: int) -> int:
        return self.keys_per_word * characters

    def extract(self, packed: Packed, rules: Rules, notes: Notes = NO_NOTES) -> Features:
        return self._read(packed, rules, notes, workspace_for(packed.longest))

    def _read(self, packed: Packed, rules: Rules, notes: Notes, workspace: Workspace) -> Features:
        (codes, bounds, longest_text), (tokens, _, seen) = packed, workspace
        if self.listing == DISTINCT:
            needed = 1 << set_bits(self.longest * longest_text)
            if len(seen) < needed:
                seen = np.empty(needed, np.uint64)
        keys = np.empty(self.keys_per_word * len(codes), np.uint64)
        offsets = np.empty(len(bounds), np.int64)
        size = _extract(
            codes, bounds, rules, self.longest, self.listing, tokens, seen, notes, keys, offsets
        )
        return Features(keys[:size], offsets)

    def locate(self, packed: Packed, rules: Rules) -> Located:
        """The terms of one text: each run, or for a chain each word in its context."""
        workspace = Workspace.allocate(packed.longest)
        words = len(Ngrams(1, ALL)._read(packed, rules, NO_NOTES, workspace).keys)
        starts, ends = workspace.tokens.starts, workspace.tokens.ends
        listed = self._replace(listing=ALL) if self.listing == DISTINCT else self
        keys = listed.extract(packed, rules).keys
        if self.listing == WITH_CONTEXTS:
            offsets = np.arange(words + 1) * self.keys_per_word
            return Located(Features(keys, offsets), starts[:words], ends[:words])
        last, back = np.nonzero(np.arange(words)[:, None] >= np.arange(self.longest))
        runs = np.unique(keys, return_index=True)[1] if self.listing == DISTINCT else slice(None)
        features = Features(keys[runs], np.arange(len(keys[runs]) + 1))
        return Located(features, starts[(last - back)[runs]], ends[last[runs]])


@kernel(microseconds=1.5)
def _extract(
    codes: Array,
    bounds: Array,
    rules: Rules,
    longest: int,
    listing: int,
    tokens: Tokens,
    seen: Array,
    notes: Notes,
    keys: Array,
    offsets: Array,
) -> int:
    size = offsets[0] = 0
    for row in range(len(bounds) - 1):
        count = _drop_punctuation(tokens, scan(codes, bounds[row], bounds[row + 1], rules, tokens))
        if len(notes.seen):
            note_new_words(tokens, count, notes)
        end = size
        for word in range(count):
            end = _list_runs(tokens.keys, word, longest, listing == WITH_CONTEXTS, keys, end)
            if listing == WITH_CONTEXTS:
                end = _list_runs(tokens.keys, word - 1, longest - 1, True, keys, end)
        size = (
            append_distinct(keys[size:], end - size, seen, keys, size)
            if listing == DISTINCT
            else end
        )
        offsets[row + 1] = size
    return size


@helper
def _drop_punctuation(tokens: Tokens, count: int) -> int:
    kept = 0
    for token in range(count):
        letter, end = tokens.starts[token] + 0, tokens.ends[token]
        tokens.starts[u64(kept)], tokens.ends[u64(kept)] = letter, end
        tokens.keys[u64(kept)] = tokens.keys[token]
        flags = tokens.letters[u64(letter)] | tokens.letters[u64(end - 1)]
        # Only text that was segmented elsewhere has a long token with punctuation at both ends.
        while (flags & (WORD | UNSPACED) == 0) * (end - letter) > 2:
            letter += 1
            flags |= tokens.letters[letter]
        kept += flags & (WORD | UNSPACED) != 0
    return kept


@helper
def _list_runs(words: Array, last: int, longest: int, padded: bool, keys: Array, size: int) -> int:
    for back in range(longest if padded else min(longest, last + 1)):
        key = words[u64(last - back)] if back <= last else END
        for word in range(last - back + 1, last + 1 if back <= last else last - back):
            key = chain(key, words[u64(word)])
        keys[u64(size)] = key
        size += 1
    return size
