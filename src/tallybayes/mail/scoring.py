"""The mail method: a message is judged by its strongest features on each side.

So neither padding a message with ordinary words nor sheer length can sway it far.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tallybayes.core.explanation import Term
from tallybayes.core.kernels import Buffer, buffer, helper, kernel, prefetch, u64
from tallybayes.mail.features import Features, Occurrences
from tallybayes.mail.fields import Field
from tallybayes.mail.verdicts import Totals

WITNESSES = 40  # for each side
# A feature that a class lacks counts as this much of one occurrence among both classes' features.
_SMOOTHING = 0.2
# Imaginary features in each class, which steady its rates while little is learned.
_PSEUDO_FEATURES = 500
_LOOKAHEAD = 32


class Seen(NamedTuple):
    """How many messages of each label had a feature: ham at ``2 * slot``, and then spam."""

    slots: Buffer  # one for each key that was looked up
    counts: Buffer


class Witnesses(NamedTuple):
    """Those of the last message scored: first for ham, then for spam, each weakest first."""

    odds: Buffer  # for their own side; 1 in an empty place
    features: Buffer


def score(features: Features, seen: Seen, totals: Totals) -> tuple[Sequence[float], Witnesses]:
    scores = buffer("d", len(features.offsets) - 1)
    witnesses = Witnesses(buffer("d", 2 * WITNESSES), buffer("q", 2 * WITNESSES))
    sizes = totals.ham_features + _PSEUDO_FEATURES, totals.spam_features + _PSEUDO_FEATURES
    _score(*seen, features.offsets, *sizes, witnesses, scores)
    return scores.tolist(), witnesses


@kernel(microseconds=0.8)
def _score(
    slots: Buffer,
    counts: Buffer,
    offsets: Buffer,
    ham_size: int,
    spam_size: int,
    witnesses: Witnesses,
    scores: Buffer,
) -> None:
    per_ham, per_spam, floor = 1 / ham_size, 1 / spam_size, _SMOOTHING / (ham_size + spam_size)
    odds, last = witnesses.odds, len(slots) - 1
    for message in range(len(scores)):
        for place in range(2 * WITNESSES):
            odds[place] = 1.0
        for feature in range(offsets[message], offsets[message + 1]):
            prefetch(counts, 2 * slots[u64(min(feature + _LOOKAHEAD, last))])
            slot = slots[u64(feature)]
            in_ham = counts[u64(2 * slot)] * per_ham + floor
            in_spam = counts[u64(2 * slot + 1)] * per_spam + floor
            ratio, side = (
                max(in_ham, in_spam) / min(in_ham, in_spam),
                WITNESSES * (in_spam > in_ham),
            )
            if ratio > odds[u64(side)]:
                _admit(witnesses, side, ratio, feature)
        total = 0.0
        for place in range(WITNESSES):
            total += math.log(odds[WITNESSES + place]) - math.log(odds[place])
        scores[message] = total / WITNESSES


@helper
def _admit(witnesses: Witnesses, place: int, ratio: float, feature: int) -> None:
    """Put a feature in the place of its side's weakest witness, and move it up to its own."""
    odds, features = witnesses
    last = place + WITNESSES - 1
    while place < last and odds[u64(place + 1)] < ratio:
        odds[u64(place)], features[u64(place)] = odds[u64(place + 1)], features[u64(place + 1)]
        place += 1
    odds[u64(place)], features[u64(place)] = ratio, feature


def evidence(
    fields: Sequence[Field], features: Features, found: Occurrences, witnesses: Witnesses
) -> list[Term]:
    """The witnesses of a single message, as it has them written."""
    from tallybayes.tokens.alignment import letter_spans

    keys, spans_of = found.keys.tolist(), cache(letter_spans)
    weights: dict[str, float] = defaultdict(float)
    for place, (odds, feature) in enumerate(zip(*witnesses, strict=True)):
        if odds > 1:
            first = keys.index(features.keys[feature])
            space, text = fields[found.fields[first]]
            spans = spans_of(text)
            words = text[spans[found.starts[first]][0] : spans[found.ends[first] - 1][1]]
            name = f"{space.name.removesuffix(':')}: {' '.join(words.split())}"
            weights[name] += math.log(odds) / WITNESSES * (1 if place >= WITNESSES else -1)
    return sorted(map(Term._make, weights.items()), key=lambda term: -abs(term.weight))
