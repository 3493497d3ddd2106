"""Interpolation and Katz back-off: each class is a chain, P(word given the words before it).

A word's log probability telescopes into a sum: its probability in all classes pooled, a
back-off weight for each context, and a correction for each run that the class has seen. All are
as sparse as the counts, so a chain is scored like any other model.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, is_among, ranges
from tallybayes.core.smoothing import interpolate, katz, katz_discounts
from tallybayes.text.textbook.formulas import Formula, Table
from tallybayes.text.textbook.spec import Textbook
from tallybayes.tokens.keys import HEAD_BITS, TAIL_BITS, chain, unchain


class _Parts(NamedTuple):
    """For each feature, the numbers of the two that it is made of; -1 for a single word."""

    heads: Array  # the run without its last word
    lasts: Array  # that word


def chain_formula(table: Table, spec: Textbook, keys: Array, words: Array) -> Formula:
    """``keys`` are those of the features, and ``words`` those of single words, both sorted."""
    is_word, classes = is_among(keys, words), len(table.documents)
    # An unknown word that is smoothed counts as seen once.
    pooled_total = max(table.feature_totals[is_word].sum() + (spec.unknown == "smooth"), 1e-300)
    pooled = table.feature_totals / pooled_total
    probabilities, corrections, contexts = (np.zeros(len(table.counts)) for _ in range(3))

    def smooth(cells: Array, groups: Array, size: int, lower: Array) -> Array:
        counts = table.counts[cells]
        if spec.smoothing == "katz":
            seen, weights = katz(
                counts, groups, size, lower, katz_discounts(counts, table.classes[cells])
            )
        else:
            seen, weights = interpolate(counts, groups, size, lower)
        probabilities[cells], corrections[cells] = seen, np.log(seen / (weights[groups] * lower))
        return np.log(weights)

    cells = np.flatnonzero(is_word[table.features])
    by_class = smooth(cells, table.classes[cells], classes, pooled[table.features[cells]])
    for cells, heads, tails in _longer_runs(table, keys, is_word):
        contexts += smooth(cells, heads, len(contexts), probabilities[tails])
    by_feature = np.log(pooled, out=np.zeros(len(keys)), where=is_word)
    return Formula(corrections, by_class, by_feature, by_class - np.log(pooled_total), 0, contexts)


def _longer_runs(table: Table, keys: Array, is_word: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Length by length: the cells of runs, and of the same less their last and their first word."""
    if is_word.all():
        return
    heads, lasts = _take_apart(keys, is_word)
    tails, classes = np.full(len(keys), -1), len(table.documents)
    places = table.features * classes + table.classes  # rising, as the cells do
    shorter = is_word
    while (current := shorter[heads] & (heads >= 0)).any():
        runs = np.flatnonzero(current)
        tails[runs] = (
            lasts[runs]
            if shorter is is_word
            else _search(keys, chain(keys[tails[heads[runs]]], keys[lasts[runs]]))
        )
        cells = np.flatnonzero(current[table.features])
        features, labels = table.features[cells], table.classes[cells]
        yield (
            cells,
            _search(places, heads[features] * classes + labels),
            _search(places, tails[features] * classes + labels),
        )
        shorter = current


def _take_apart(keys: Array, is_word: Array) -> _Parts:
    """A run's key ends in the same bits as its last word's, which leaves a few words to try."""
    words, runs = np.flatnonzero(is_word), np.flatnonzero(~is_word)
    endings = (keys & TAIL_BITS).astype(np.uint16)
    words = words[np.argsort(endings[words], kind="stable")]
    sizes = np.bincount(endings[words], minlength=TAIL_BITS + 1)
    tries, starts = sizes[endings[runs]], (sizes.cumsum() - sizes)[endings[runs]]
    runs, lasts = np.repeat(runs, tries), words[ranges(starts, tries)]
    wanted = unchain(keys[runs], keys[lasts])
    heads = _search(keys, wanted)
    found = keys[heads] & HEAD_BITS == wanted
    parts = _Parts(np.full(len(keys), -1), np.full(len(keys), -1))
    parts.heads[runs[found]], parts.lasts[runs[found]] = heads[found], lasts[found]
    return parts


def _search(ordered: Array, wanted: Array) -> Array:
    """`searchsorted`, within bounds. Asking in order is several times faster."""
    order, places = np.argsort(wanted), np.empty(len(wanted), np.int64)
    places[order] = ordered.searchsorted(wanted[order])
    return places.clip(max=len(ordered) - 1)
