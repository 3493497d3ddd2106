"""From the fields of messages to their feature keys."""

from array import array
from typing import NamedTuple

from tallybayes.core.kernels import Buffer, buffer, helper, kernel, u64
from tallybayes.core.limits import MAX_BODY_CHARACTERS, MAX_FIELD_TOKENS, MAX_HEADER_CHARACTERS
from tallybayes.mail.fields import (
    KEEP_CASE,
    MARKS,
    NO_PUNCTUATION,
    PAIRS,
    SHORT,
    WHOLE_WORDS,
    Bundle,
)
from tallybayes.tokens.characters import CAPITAL, CODE, TABLE, UNSPACED, VISIBLE, WORD
from tallybayes.tokens.distinct import append_distinct, set_bits
from tallybayes.tokens.keys import END, START, chain
from tallybayes.tokens.packing import pack
from tallybayes.tokens.scanner import Rules, Tokens, scan

# The ledger keeps every key of every message, so keys are cut short. With ten million features
# learned, one new feature in 100,000 is taken for a known one.
KEY_BYTES = 5
KEY_BITS = 0xFFFF_FFFF_FF00_0000


class Features(NamedTuple):
    """The distinct keys of consecutive messages."""

    keys: Buffer
    offsets: Buffer


class Occurrences(NamedTuple):
    """Every feature of the last message read: its key, its field, and its letters there."""

    keys: Buffer
    fields: Buffer
    starts: Buffer
    ends: Buffer


def extract(bundle: Bundle) -> tuple[Features, Occurrences]:
    (codes, bounds, longest), (_, spaces, firsts) = pack(bundle.texts), bundle
    # A character gives at most a token and a pair, and a field one more pair.
    room = [2 * bounds[field] + field for field in firsts]
    most = max(map(int.__sub__, room[1:], room), default=0)
    tokens = Tokens(*(buffer(kind, longest + 1) for kind in "IQIIQ"))
    found = Occurrences(*(buffer(kind, most) for kind in "QIII"))
    keys, offsets = buffer("Q", room[-1] + 1), buffer("q", len(firsts))
    rules = Rules(TABLE, WORD, CODE, 1, array("Q"), 0)
    seen = buffer("Q", 1 << set_bits(most))
    _extract(codes, bounds, spaces, firsts, rules, tokens, found, seen, keys, offsets)
    return Features(keys[: offsets[-1]], offsets), found


def expect_bytes(size: int) -> None:
    """Tell the compile policy how much mail a job will read in all."""
    _extract.expect(size)


@kernel(microseconds=2)
def _extract(
    codes: Buffer,
    bounds: Buffer,
    spaces: Buffer,
    firsts: Buffer,
    usual: Rules,
    tokens: Tokens,
    found: Occurrences,
    seen: Buffer,
    keys: Buffer,
    offsets: Buffer,
) -> None:
    offsets[0] = 0
    for message in range(len(firsts) - 1):
        listed = 0
        for field in range(firsts[message], firsts[message + 1]):
            space = spaces[field]
            glue = VISIBLE if space & WHOLE_WORDS else WORD
            hashed = CODE | CAPITAL if space & KEEP_CASE else CODE
            rules = Rules(usual.table, glue, hashed, 1, usual.stop_keys, 0)
            most = MAX_HEADER_CHARACTERS if space & SHORT else MAX_BODY_CHARACTERS
            count = scan(
                codes, bounds[field], min(bounds[field + 1], bounds[field] + most), rules, tokens
            )
            listed = _list_features(
                tokens, min(count, MAX_FIELD_TOKENS), space, field, found, listed
            )
        offsets[message + 1] = append_distinct(found.keys, listed, seen, keys, offsets[message])


@helper
def _list_features(
    tokens: Tokens, count: int, space: int, field: int, found: Occurrences, size: int
) -> int:
    previous, previous_start, end = chain(space, START), 0, 0
    has_previous = space & MARKS != 0
    for token in range(count):
        start, key = tokens.starts[token] + 0, tokens.keys[token]
        if space & NO_PUNCTUATION and not tokens.letters[start] & (WORD | UNSPACED):
            continue
        own, end = chain(space, key), tokens.ends[token] + 0
        size = _put(found, size, own, field, start, end)
        if has_previous:
            size = _put(found, size, chain(previous, key), field, previous_start, end)
        previous, previous_start, has_previous = own, start, space & PAIRS != 0
    if space & MARKS and count:
        size = _put(found, size, chain(previous, END), field, previous_start, end)
    return size


@helper
def _put(found: Occurrences, size: int, key: int, field: int, start: int, end: int) -> int:
    place = u64(size)
    found.keys[place], found.fields[place] = key & KEY_BITS, field
    found.starts[place], found.ends[place] = start, end
    return size + 1
