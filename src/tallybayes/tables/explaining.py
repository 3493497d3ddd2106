"""Reading a table model: why it chose a class, and what it knows of each column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.explanation import Explanation, Term, heaviest_first
from tallybayes.core.labels import Label, places
from tallybayes.core.parameters import count
from tallybayes.core.probabilities import softmax
from tallybayes.core.ranking import best_and_rival, strongest
from tallybayes.core.threads import one_blas_thread
from tallybayes.core.words import shortened
from tallybayes.tables.data import notation
from tallybayes.tables.data.cells import Typed
from tallybayes.tables.data.table import Table
from tallybayes.tables.model import TableModel
from tallybayes.text import explaining as text_explaining

MISSING = "(missing)"

_LONGEST_VALUE = 60
_ROWS_TO_SUSPECT_A_COPY = 20


def explain(model: TableModel, table: Table) -> Explanation:
    """One term for each column in use. A term's span is its column's place in the model.

    The cells are revealed one at a time, and a column's weight is what the score gains by it:
    the mean over that order and its reverse. So the weights add up whatever the members are,
    two columns share evenly what they say only together, and in a naive model each weight is the
    column's own factor.
    """
    encoder, table = model.spec.encoder, model.spec.encoder.matched(table)
    row, size = model.encode(table), len(encoder.columns)
    is_shown = np.tri(size, size + 1, 0, bool)
    is_shown = np.concatenate([~is_shown, is_shown[:, 1:-1] if size else is_shown[:, :0]], axis=1)
    with one_blas_thread():
        parts = (
            encoder.revealed(row, is_shown[:, part])
            for part in model.scorer.chunks(is_shown.shape[1])
        )
        logits = np.concatenate([model.logits_of(part.select(slice(None))) for part in parts])
    best, rival = best_and_rival(logits[size])
    softmax(probabilities := logits[size : size + 1].copy())
    label, probability = model.classes[best], float(probabilities[0, best])
    if rival is None:
        return Explanation(label, probability, None, 0.0, 0.0, [], [])

    scores = logits[:, best] - logits[:, rival]
    forwards, backwards = scores[: size + 1], np.append(scores[size:], scores[0])
    weights = (np.diff(forwards) - np.diff(backwards)[:size]) / 2
    names = [column.name for column in model.spec.columns]
    spans = {
        Term(f"{column.name} = {_shown(table, at)}", weight): names.index(column.name)
        for at, (column, weight) in enumerate(zip(encoder.columns, weights.tolist(), strict=True))
    }
    terms = heaviest_first(spans)
    return Explanation(
        label,
        probability,
        model.classes[rival],
        float(scores[size]),
        float(scores[0]),
        terms,
        [(spans[term], spans[term] + 1) for term in terms],
    )


def _shown(table: Table, at: int) -> str:
    if not (values := (cells := table.cells(at)).coded().values):
        return MISSING
    if isinstance(cells, Typed) and cells.is_date:
        return notation.show(cells.floats()[0], notation.DAY_FIRST)
    return shortened(values[0].removesuffix(" 00:00:00"), _LONGEST_VALUE)


class Conditionals(NamedTuple):
    """What a model knows of one column by itself."""

    values: list[str]  # categories, or ranges of numbers
    counts: Array  # by value and class
    probabilities: Array  # of each value given each class


def conditionals(model: TableModel, at: int) -> Conditionals:
    """For a column that has a view. A kernel estimate's fine grid is pooled."""
    encoder, view = model.spec.encoder, model.spec.encoder.roles[at].child
    cells = model.spec.layout.root(view)
    counts, probabilities = (
        model.counts.cells[cells],
        np.exp(model.scorer.factors.logs[cells], dtype=float),
    )
    if at in encoder.categories:
        rank = list(encoder.categories).index(at)
        (rare, rare_counts), scorer = model.counts.rare[rank], model.scorer.rare[rank]
        within = np.exp(scorer.term(np.arange(len(rare)), None)) if scorer else rare_counts
        values = [*encoder.categories[at].common, *rare]
        counts = np.concatenate([counts[:-1], rare_counts])
        probabilities = np.concatenate([probabilities[:-1], probabilities[-1] * within])
    elif model.spec.settings.numeric == "kernel":
        values, counts = encoder.numbers[at].pooled(counts)
        probabilities = (counts + 1) / (counts + 1).sum(axis=0)
    else:
        values = encoder.numbers[at].slot_names(encoder.views[view])
    seen = np.flatnonzero(counts.any(axis=1))
    return Conditionals(
        [values[place] or MISSING for place in seen], counts[seen], probabilities[seen]
    )


def top_features(model: TableModel, labels: Sequence[Label], n: int) -> list[list[Term]]:
    """For each class, what most raises its log likelihood above the mean of the others'.

    Each value is taken by itself, and must be common enough in the class to matter: the ranking
    is by that lead times the value's share of the class.
    """
    n, encoder, is_live = count("n", n), model.spec.encoder, model.counts.sizes > 0
    names, tables = [], [np.ones((0, len(is_live)))]
    for at in encoder.roles:
        values, _, probabilities = conditionals(model, at)
        joint = " = " if at in encoder.categories else " "
        names += [f"{encoder.columns[at].name}{joint}{value}" for value in values]
        tables.append(probabilities)
    shares = np.concatenate(tables)
    logs = np.log(shares.clip(min=1e-12)) * is_live

    def terms_of(label: int) -> list[Term]:
        leads = logs[:, label] - (logs.sum(axis=1) - logs[:, label]) / max(1, is_live.sum() - 1)
        found = zip(names, (leads * shares[:, label]).tolist(), strict=True)
        terms = [*map(Term._make, found), *_other_features(model, label, n)] * int(is_live[label])
        return [terms[place] for place in strongest(np.array([term.weight for term in terms]), n)]

    return [terms_of(label) for label in places(labels, model.classes)]


def _other_features(model: TableModel, label: int, n: int) -> list[Term]:
    encoder, scorer, terms = model.spec.encoder, model.scorer, []
    if bells := scorer.bells:
        others = (model.counts.sizes > 0) & (np.arange(len(model.classes)) != label)
        for column, means, variances in zip(
            encoder.numbers.values(), bells.means, bells.variances, strict=True
        ):
            ratios = variances[label] / variances[others]
            gaps = np.square(means[label] - means[others]) / variances[others]
            lead = (ratios + gaps - 1 - np.log(ratios)).sum() / 2 / max(1, others.sum())
            terms.append(
                Term(f"{column.name} ≈ {notation.show(means[label], column.notation)}", float(lead))
            )
    for at, texts in zip(encoder.texts, scorer.texts, strict=True):
        (found,) = text_explaining.top_features(texts.model, [model.classes[label]], n)
        # A word's weight is for a text that has it and little else, which few do.
        terms += [Term(f"{encoder.columns[at].name} has {word}", lead / 20) for word, lead in found]
    return terms


def copies_of_label(model: TableModel) -> list[str]:
    """The columns that have one value for each class, and that class's only."""
    encoder, classes = model.spec.encoder, np.count_nonzero(model.counts.sizes)
    if classes < 2 or model.counts.documents < _ROWS_TO_SUSPECT_A_COPY:
        return []
    counts = {
        at: model.counts.cells[model.spec.layout.root(roles.finest)]
        for at, roles in encoder.roles.items()
    }
    for at, rare in zip(encoder.categories, model.counts.rare, strict=True):
        counts[at] = np.concatenate([counts[at][:-1], rare.counts[: 2 * classes]])
    found = [
        at
        for at, table in counts.items()
        if np.count_nonzero(table) == classes == np.count_nonzero(table.any(axis=1))
    ]
    if model.counts.powers.counts.size:
        means, squares = model.counts.powers.moments()
        for at, own, spread in zip(encoder.numbers, means, squares, strict=True):
            if not spread.any() and len(set(own)) == classes:
                found.append(at)
    return [encoder.columns[at].name for at in sorted(found)]
