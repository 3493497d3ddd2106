"""Dropping the rarest features: to stay within a budget, or to shrink a finished model."""

import logging

import numpy as np

from tallybayes.core.arrays import Array, is_among, offsets_of, ranges, run_offsets
from tallybayes.core.weights import Cells
from tallybayes.text.state import TextCounts
from tallybayes.tokens.spelling import spelling_for

log = logging.getLogger("tallybayes")


def commonest(counts: TextCounts, features: int) -> TextCounts:
    """At most so many features, with the highest counts over all classes. The totals stay."""
    offsets = run_offsets(counts.cells.keys)
    if len(offsets) - 1 <= features:
        return counts
    totals = np.add.reduceat(counts.cells.values, offsets[:-1])
    least = np.partition(totals, -features)[-features]
    is_kept = totals > least
    tied = np.flatnonzero(totals == least)
    # Of those that tie for the last place, only words stay: a sequence is spelled by its parts.
    words = tied[is_among(counts.cells.keys[offsets[tied]], counts.vocabulary.keys)]
    is_kept[words[: features - is_kept.sum()]] = True
    cells = counts.cells.select(np.repeat(is_kept, np.diff(offsets)))
    return counts._replace(
        cells=cells,
        vocabulary=spelling_for(cells.keys, counts.vocabulary),
        support=counts.support.select(is_among(counts.support.keys, cells.keys)),
    )


def within_budget(counts: TextCounts, budget: int) -> TextCounts:
    if counts.cells.size <= budget or counts.features <= budget:
        return counts
    if not counts.is_pruned:
        log.warning(
            "The vocabulary has outgrown its budget of %s features (max_features), so the rarest "
            "are dropped. The model is no longer exact, and cannot unlearn.",
            f"{budget:,}",
        )
    return commonest(counts, budget)


def cells_for(kept: Array, keys: Array, cells: Cells) -> Cells:
    """Of the weights for the features with ``keys``, those whose keys are ``kept``."""
    features = np.flatnonzero(is_among(keys[run_offsets(keys)[:-1]], kept))
    lengths = np.diff(cells.offsets)[features]
    places = ranges(cells.offsets[features].astype(np.int64), lengths)
    return Cells(offsets_of(lengths), cells.classes[places], cells.values[places])
