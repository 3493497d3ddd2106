"""Each textbook model's weight for a feature and a class, kept as sparse as the counts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.smoothing import good_turing, lidstone
from tallybayes.text.state import UNIT, TextCounts
from tallybayes.text.textbook.spec import Textbook

# Stands for an alpha of 0. It gives an answer also where every class lacks some word.
_TINY = 1e-290


class Table(NamedTuple):
    """The counts, as floats."""

    counts: Array  # of each cell
    features: Array  # each cell's, numbered from 0
    classes: Array  # each cell's
    feature_totals: Array
    class_totals: Array
    documents: Array  # of each class

    @classmethod
    def of(cls, counts: TextCounts, offsets: Array) -> "Table":
        values, classes = counts.cells.values / UNIT, counts.cells.classes.astype(np.int64)
        size = len(offsets) - 1
        features = np.repeat(np.arange(size), np.diff(offsets))
        feature_totals = np.bincount(features, values, size)
        class_totals = np.bincount(classes, values, len(counts.classes))
        return cls(values, features, classes, feature_totals, class_totals, counts.class_documents)


class Formula(NamedTuple):
    """A feature's weight for a class is the sum of the first three."""

    cells: Array  # 0 where the class lacks the feature
    by_class: Array
    by_feature: Array | float
    unknown: Array  # by class, the whole weight of a feature that was never learned
    constant: Array | float = 0.0  # by class, once for a text
    contexts: Array | None = None  # by cell, the log back-off weight of the words that follow it


def _alpha(spec: Textbook) -> float:
    return max(spec.alpha, _TINY)


def _outcomes(table: Table, spec: Textbook) -> int:
    return spec.vocabulary_size or max(1, len(table.feature_totals))


def multinomial(table: Table, spec: Textbook) -> Formula:
    """ln (n + α) / (N + α·V)"""
    alpha, outcomes = _alpha(spec), _outcomes(table, spec)
    absent = lidstone(0, table.class_totals, alpha, outcomes)
    present = lidstone(table.counts, table.class_totals[table.classes], alpha, outcomes)
    return Formula(present - absent[table.classes], absent, 0, absent)


def multinomial_good_turing(table: Table, spec: Textbook) -> Formula:
    """The words that a class lacks share its P0 equally. A smoothed unknown word is one of them."""
    cells, absent = np.empty(len(table.counts)), np.zeros(len(table.documents))
    sizes = np.bincount(table.classes, minlength=len(absent))
    cells_by_class = np.split(np.argsort(table.classes, kind="stable"), sizes.cumsum()[:-1])
    for label, own in enumerate(cells_by_class):
        seen, unseen, _ = good_turing(table.counts[own])
        if lacking := len(table.feature_totals) - len(own) + (spec.unknown == "smooth"):
            absent[label] = np.log(unseen / lacking)
        cells[own] = np.log(seen if lacking else seen / seen.sum()) - absent[label]
    return Formula(cells, absent, 0, absent)


def bernoulli(table: Table, spec: Textbook) -> Formula:
    """Every feature counts as missing in the constant, and is turned to present by its weight."""
    alpha, documents, classes = _alpha(spec), table.documents, table.classes
    never, always = lidstone(0, documents, alpha, 2), lidstone(documents, documents, alpha, 2)
    present = lidstone(table.counts, documents[classes], alpha, 2)
    missing = lidstone(documents[classes] - table.counts, documents[classes], alpha, 2)
    constant = len(table.feature_totals) * always + np.bincount(
        classes, missing - always[classes], len(documents)
    )
    return Formula(
        present - missing - (never - always)[classes], never - always, 0, never, constant
    )


def complement(table: Table, spec: Textbook) -> Formula:
    """Minus the multinomial weight of all the other classes together (Rennie and others, 2003)."""
    alpha, totals = _alpha(spec), table.feature_totals
    others = np.log(table.class_totals.sum() - table.class_totals + alpha * _outcomes(table, spec))
    everywhere = np.log(totals + alpha)
    elsewhere = np.log(totals[table.features] - table.counts + alpha)
    return Formula(
        everywhere[table.features] - elsewhere, others, -everywhere, others - np.log(alpha)
    )


def log1p(table: Table, spec: Textbook) -> Formula:
    """ln(1 + the class's smoothed share of the feature): a vote, which no word can veto."""
    alpha, classes = _alpha(spec), max(1, int(np.count_nonzero(table.documents)))
    totals, zeros = table.feature_totals + alpha * classes, np.zeros(len(table.documents))
    absent = np.log1p(alpha / totals)
    present = np.log1p((table.counts + alpha) / totals[table.features])
    return Formula(present - absent[table.features], zeros, absent, zeros + np.log1p(1 / classes))


FORMULAS: dict[str, Callable[[Table, Textbook], Formula]] = {
    "multinomial": multinomial,
    "good-turing": multinomial_good_turing,
    "bernoulli": bernoulli,
    "complement": complement,
    "log1p": log1p,
}
