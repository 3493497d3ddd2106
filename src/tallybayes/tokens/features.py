"""The features of a text: the set of its tokens, their pairs, stems and unspaced triples."""

import threading
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import helper, kernel, u64
from tallybayes.tokens.characters import UNSPACED
from tallybayes.tokens.distinct import append_distinct, set_bits
from tallybayes.tokens.keys import END, START, chain, stem_key
from tallybayes.tokens.packing import Packed
from tallybayes.tokens.scanner import Rules, Tokens, scan
from tallybayes.tokens.vocabulary import NO_NOTES, Notes, note_new_words

STEM_LETTERS = 5
# An origin is a token's place times `KINDS`, plus one of these. A pair ends at its token,
# and a triple is centred on it.
TOKEN, STEM, PAIR, TRIPLE = range(KINDS := 4)

# Workspaces up to this many characters are kept for a thread's next call.
_KEPT_CHARACTERS = 1 << 18


class Features(NamedTuple):
    """The feature keys of consecutive texts."""

    keys: Array
    offsets: Array


class Located(NamedTuple):
    """The terms of one text, each as a row of features, with the letters that it covers."""

    terms: Features
    starts: Array
    ends: Array


class Occurrences(NamedTuple):
    """Every feature of one text, as often as it occurs."""

    keys: Array
    origins: Array


class Workspace(NamedTuple):
    """Working memory for texts up to a given size. It describes the last one read."""

    tokens: Tokens
    occurrences: Occurrences
    seen: Array

    @classmethod
    def allocate(cls, longest: int) -> "Workspace":
        size, features = longest + 1, _most_features(longest, 1)
        tokens = Tokens(*(np.empty(size, kind) for kind in ("u4", "u8", "u4", "u4", "u8")))
        occurrences = Occurrences(np.empty(features, np.uint64), np.empty(features, np.uint32))
        return cls(tokens, occurrences, np.empty(1 << set_bits(features), np.uint64))


def _most_features(size: int, texts: int) -> int:
    """An upper bound for ``size`` characters: in Chinese, each gives a token, pair and triple."""
    return 3 * (size + texts)


_kept = threading.local()


def workspace_for(longest: int) -> Workspace:
    workspace = getattr(_kept, "workspace", None)
    if workspace is None or len(workspace.tokens.keys) <= longest:
        workspace = Workspace.allocate(longest + min(longest, _KEPT_CHARACTERS))
        if longest <= _KEPT_CHARACTERS:
            _kept.workspace = workspace
    return workspace


class DefaultFeatures(NamedTuple):
    """The features of ``model="auto"``. `Ngrams` has the same methods."""

    def most_features(self, characters: int, texts: int) -> int:
        return _most_features(characters, texts)

    def extract(self, packed: Packed, rules: Rules, notes: Notes = NO_NOTES) -> Features:
        """The features of each text. With ``notes``, also write down how new words are spelled."""
        codes, bounds, longest = packed
        keys = np.empty(_most_features(len(codes), len(bounds)), np.uint64)
        offsets = np.empty(len(bounds), np.int64)
        size = _extract(codes, bounds, rules, workspace_for(longest), notes, keys, offsets)
        return Features(keys[:size], offsets)

    def locate(self, packed: Packed, rules: Rules) -> Located:
        """Each distinct feature of one text, where it first stands."""
        tokens, occurrences = trace(packed, rules)
        keys, firsts = np.unique(occurrences.keys, return_index=True)
        token, kind = np.divmod(occurrences.origins[firsts].astype(np.int64), KINDS)
        first = (token - np.isin(kind, (PAIR, TRIPLE))).clip(min=0)
        last = (token + (kind == TRIPLE)).clip(max=len(tokens.keys) - 1)
        return Located(
            Features(keys, np.arange(len(keys) + 1)), tokens.starts[first], tokens.ends[last]
        )


def expect_characters(characters: int) -> None:
    """Tell the compile policy how much text a job will extract in all."""
    _extract.expect(characters)


def trace(packed: Packed, rules: Rules) -> tuple[Tokens, Occurrences]:
    """The tokens of a single text, and where each of its features comes from."""
    workspace = Workspace.allocate(packed.longest)
    workspace.occurrences.origins[:] = unused = np.iinfo(np.uint32).max
    keys = np.empty(_most_features(packed.longest, 1), np.uint64)
    _extract(packed.codes, packed.offsets, rules, workspace, NO_NOTES, keys, np.empty(2, np.int64))
    (letters, hashes, starts, ends, token_keys), (keys, origins), _ = workspace
    origins = origins[origins != unused]
    count = np.count_nonzero(origins % KINDS == TOKEN)
    tokens = Tokens(letters, hashes, starts[:count], ends[:count], token_keys[:count])
    return tokens, Occurrences(keys[: len(origins)], origins)


@kernel(microseconds=2)
def _extract(
    codes: Array,
    bounds: Array,
    rules: Rules,
    workspace: Workspace,
    notes: Notes,
    keys: Array,
    offsets: Array,
) -> int:
    tokens, occurrences, seen = workspace
    size = offsets[0] = 0
    for row in range(len(bounds) - 1):
        count = scan(codes, bounds[row], bounds[row + 1], rules, tokens)
        if count:
            if len(notes.seen):
                note_new_words(tokens, count, notes)
            listed = _list_features(tokens, count, occurrences)
            size = append_distinct(occurrences.keys, listed, seen, keys, size)
        offsets[row + 1] = size
    return size


@helper
def _list_features(tokens: Tokens, count: int, found: Occurrences) -> int:
    size, previous = 0, START
    for token in range(count):
        key, start, end = tokens.keys[token], tokens.starts[token], tokens.ends[token]
        pair = chain(previous, key)
        _put(found, size, key, token, TOKEN)
        _put(found, size + 1, pair, token, PAIR)
        # Written either way and kept by the count, since word lengths are unpredictable.
        stem_end = min(start + STEM_LETTERS, end + 0)
        _put(found, size + 2, stem_key(tokens.hashes[u64(stem_end - 1)]), token, STEM)
        size += 2 + (end >= start + STEM_LETTERS)
        if tokens.letters[start] & UNSPACED:
            following = tokens.keys[token + 1] if token + 1 < count else END
            _put(found, size, chain(pair, following), token, TRIPLE)
            size += 1
        previous = key
    _put(found, size, chain(previous, END), count, PAIR)
    return size + 1


@helper
def _put(found: Occurrences, place: int, key: int, token: int, kind: int) -> None:
    found.keys[u64(place)] = key
    found.origins[u64(place)] = token * KINDS + kind
