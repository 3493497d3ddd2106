"""The mail method: a message is judged by its strongest features on each side.

So neither padding a message with ordinary words nor sheer length can sway it far.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from tallybayes.core.explanation import Term, heaviest_first
from tallybayes.core.kernels import Buffer, buffer, helper, kernel, u64
from tallybayes.mail.features import Features, Occurrences
from tallybayes.mail.fields import Fields
from tallybayes.mail.records import Table, counts_of, prefetch_record
from tallybayes.mail.verdicts import Totals

WITNESSES = 40  # for each side
# A feature that a class lacks counts as this much of one occurrence among both classes' features.
_SMOOTHING = 0.2
# Imaginary features in each class, which steady its rates while little is learned.
_PSEUDO_FEATURES = 500
_LOOKAHEAD = 28


def score(features: Features, table: Table, totals: Totals) -> tuple[list[float], Sequence[float]]:
    """Each message's score, and the odds of spam that each feature gives."""
    odds, scores = buffer("d", len(features.keys)), buffer("d", len(features.offsets) - 1)
    sizes = totals.ham_features + _PSEUDO_FEATURES, totals.spam_features + _PSEUDO_FEATURES
    _weigh(features.keys, table, *sizes, odds)
    _hear_witnesses(
        odds, features.offsets, buffer("d", WITNESSES + 1), buffer("d", WITNESSES + 1), scores
    )
    return scores.tolist(), odds


@kernel(microseconds=3)
def _weigh(keys: Buffer, table: Table, ham_size: int, spam_size: int, odds: Buffer) -> None:
    per_ham, per_spam, floor = 1 / ham_size, 1 / spam_size, _SMOOTHING / (ham_size + spam_size)
    for feature in range(len(keys)):
        prefetch_record(table, keys[u64(min(feature + _LOOKAHEAD, len(keys) - 1))])
        ham, spam = counts_of(table, keys[feature])
        odds[feature] = (spam * per_spam + floor) / (ham * per_ham + floor)


@kernel(microseconds=2)
def _hear_witnesses(
    odds: Buffer, offsets: Buffer, for_ham: Buffer, for_spam: Buffer, scores: Buffer
) -> None:
    """Each side keeps its witnesses' odds in rising order, with a sentinel above them."""
    for_ham[WITNESSES] = for_spam[WITNESSES] = math.inf
    for message in range(len(scores)):
        # Ham's odds are negated, so that on both sides higher is stronger.
        for place in range(WITNESSES):
            for_ham[place], for_spam[place] = -1.0, 1.0
        for feature in range(offsets[message], offsets[message + 1]):
            _admit(for_ham, -odds[u64(feature)])
            _admit(for_spam, odds[u64(feature)])
        total = 0.0
        for place in range(WITNESSES):
            total += math.log(-for_ham[place] * for_spam[place])
        scores[message] = total / WITNESSES


@helper
def _admit(witnesses: Buffer, strength: float) -> None:
    if strength > witnesses[0]:
        # The weakest drops out and the newcomer falls into place, in vector instructions.
        for place in range(WITNESSES):
            witnesses[place] = max(witnesses[place], min(strength, witnesses[place + 1]))


def evidence(
    fields: Fields, features: Features, found: Occurrences, odds: Sequence[float]
) -> list[Term]:
    """The witnesses of a single message, as it has them written."""
    from tallybayes.tokens.alignment import letter_spans

    ranked = sorted(range(len(odds)), key=odds.__getitem__)
    for_ham = [feature for feature in ranked[:WITNESSES] if odds[feature] < 1]
    for_spam = [feature for feature in ranked[-WITNESSES:] if odds[feature] > 1]
    keys, spans_of = found.keys.tolist(), cache(letter_spans)
    weights: dict[str, float] = defaultdict(float)
    for feature in for_ham + for_spam:
        first = keys.index(features.keys[feature])
        space, text = fields.names[found.fields[first]], fields.texts[found.fields[first]]
        spans = spans_of(text)
        words = text[spans[found.starts[first]][0] : spans[found.ends[first] - 1][1]]
        weights[f"{space}: {' '.join(words.split())}"] += math.log(odds[feature]) / WITNESSES
    return heaviest_first(map(Term._make, weights.items()))
