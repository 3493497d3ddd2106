"""The training rows that calibration uses.

They are those with the lowest fingerprints, so neither the order of the rows nor how they were
cut into batches matters, and all copies of a text are in or out together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.calibration import MAX_SCORES
from tallybayes.core.labels import Classes, places
from tallybayes.text.counting import Rows
from tallybayes.text.examples import Examples

MAX_ROWS = 10_000
# A slope and a few biases are well fitted on this many rows. More are taken while they are cheap:
# up to so many features in all, and so many scores.
ENOUGH_ROWS = 2_000
_CHEAP_FEATURES = 200_000
_CHEAP_SCORES = 250_000


class Sample(NamedTuple):
    """Distinct rows, in order of fingerprint. A row's weight and amount include its copies'."""

    examples: Examples
    rows: Rows

    @classmethod
    def of(cls, examples: Examples, rows: Rows) -> "Sample":
        order = np.flatnonzero(rows.lengths)
        # One sort on one number: the class replaces the fingerprint's lowest bits.
        identities = rows.fingerprints[order] >> 16 << 16 | examples.labels[order]
        order, identities = order[sorter := np.argsort(identities)], identities[sorter]
        copies = run_offsets(identities)
        taken = _affordable(rows.lengths[order[copies[:-1]]], _CHEAP_FEATURES)
        order, starts = order[: copies[taken]], copies[:taken]
        weights = np.add.reduceat(examples.weights[order], starts)
        amounts = np.add.reduceat(rows.amounts[order], starts)
        firsts = order[starts]
        return cls(
            examples.select(firsts)._replace(weights=weights),
            Rows(rows.fingerprints[firsts], rows.lengths[firsts], amounts),
        )

    @classmethod
    def merge(cls, parts: Sequence["Sample"]) -> "Sample":
        if len(parts) == 1:
            return parts[0]
        rows = Rows(*map(np.concatenate, zip(*(part.rows for part in parts), strict=True)))
        return cls.of(Examples.join([part.examples for part in parts]), rows)

    def for_model(self, classes: Classes) -> tuple[Examples, Array]:
        """The rows to score, with labels among a model's classes, and their amounts."""
        costs = np.full(len(self.rows.amounts), len(classes))
        size = min(_affordable(costs, _CHEAP_SCORES), MAX_SCORES // len(classes))
        texts, own_classes, labels, weights = self.examples
        labels = places(own_classes, classes)[labels[:size]]
        return Examples(texts[:size], classes, labels, weights[:size]), self.rows.amounts[:size]


def _affordable(costs: Array, budget: int) -> int:
    """How many of the first rows to take."""
    within = int(np.searchsorted(np.cumsum(costs[:MAX_ROWS]), budget, side="right"))
    return min(max(within, ENOUGH_ROWS), len(costs))
