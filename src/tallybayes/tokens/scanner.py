"""Cutting one text into tokens. Needs no NumPy."""

from typing import NamedTuple

from tallybayes.core.kernels import Buffer, helper, u64
from tallybayes.tokens.characters import APOSTROPHE, UNSPACED, VISIBLE, WORD
from tallybayes.tokens.keys import EMPTY_HASH, chain, token_key, with_letter


class Rules(NamedTuple):
    """A tokeniser's settings, as kernels read them."""

    table: Buffer  # `characters.TABLE`
    glue: int  # neighbours that share this flag belong to one token
    hashed: int  # the bits of an entry that tell letters apart: `CODE`, and perhaps `CAPITAL`
    min_length: int
    stop_keys: Buffer  # sorted; a stop word of several tokens has the key of their chain
    longest_stop: int  # in tokens


class Tokens(NamedTuple):
    """Room for the tokens of one text. Its letters are its visible characters, folded."""

    letters: Buffer  # their table entries
    hashes: Buffer  # at each letter, the hash of its token so far
    starts: Buffer  # each token's first letter
    ends: Buffer
    keys: Buffer


@helper
def scan(codes: Buffer, start: int, end: int, rules: Rules, tokens: Tokens) -> int:
    """Fill ``tokens`` from ``codes[start:end]``, and return how many there are."""
    table, glue, hashed = rules.table, rules.glue, rules.hashed
    count = letters = previous = 0
    state = EMPTY_HASH
    # Where a word ends is unpredictable, so every character takes the same path: it is
    # written down, and the counters decide whether it stays.
    for position in range(start, end):
        entry = table[codes[u64(position)]] + 0
        if entry & APOSTROPHE:  # which is part of a word if it stands within one
            entry |= previous & table[codes[u64(min(position + 1, end - 1))]] & WORD
        continues, is_visible = entry & previous & glue != 0, entry & VISIBLE != 0
        state = with_letter(state if continues else EMPTY_HASH, entry & hashed)
        tokens.letters[u64(letters)] = entry
        tokens.hashes[u64(letters)] = state
        tokens.starts[u64(count)] = letters
        count += is_visible ^ continues
        letters += is_visible
        previous = entry
    tokens.starts[count] = letters
    for token in range(count):
        tokens.ends[token] = tokens.starts[token + 1]
        tokens.keys[token] = token_key(tokens.hashes[u64(tokens.ends[token] - 1)])
    if rules.min_length > 1 or rules.longest_stop:
        return _drop_unwanted(rules, tokens, count)
    return count


@helper
def _drop_unwanted(rules: Rules, tokens: Tokens, count: int) -> int:
    kept = stopped_until = 0
    for token in range(count):
        stopped_until = max(stopped_until, _end_of_stop_word(rules, tokens, token, count))
        start, end = tokens.starts[token], tokens.ends[token]
        # A lone Han character is no short word: it is how such text is tokenised.
        is_spared = rules.glue == WORD and tokens.letters[start] & UNSPACED != 0
        if token >= stopped_until and (is_spared or end >= start + rules.min_length):
            tokens.starts[kept], tokens.ends[kept] = start, end
            tokens.keys[kept] = tokens.keys[token]
            kept += 1
    return kept


@helper
def _end_of_stop_word(rules: Rules, tokens: Tokens, first: int, count: int) -> int:
    """Where the longest stop word that starts at token ``first`` ends, or 0."""
    end, key = 0, tokens.keys[first]
    for last in range(first, min(first + rules.longest_stop, count)):
        if last > first:
            key = chain(key, tokens.keys[last])
        if _contains(rules.stop_keys, key):
            end = last + 1
    return end


@helper
def _contains(ordered: Buffer, key: int) -> bool:
    low, high = 0, len(ordered) - 1
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < key:
            low = middle + 1
        else:
            high = middle
    return bool(ordered[low] == key)
