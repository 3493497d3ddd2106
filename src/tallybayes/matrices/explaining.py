"""Reading a matrix model: why it chose a class, and what marks each class."""

from numbers import Integral
from typing import Any

import numpy as np

from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term
from tallybayes.core.labels import Label, places
from tallybayes.matrices.matrix import Matrix
from tallybayes.matrices.model import MatrixModel
from tallybayes.matrices.scores import to_probabilities


def explain(model: MatrixModel[Any], row: Matrix) -> Explanation:
    if row.shape[0] != 1:
        raise Error(f"explain takes one row, not {row.shape[0]:,}")
    labels, logits = model.schema.classes.tolist(), model.logits(row)
    to_probabilities(probabilities := logits.copy())
    best, *others = np.argsort(-logits[0], kind="stable").tolist()
    chosen = labels[best], float(probabilities[0, best])
    if not others or logits[0, rival := others[0]] == -np.inf:
        return Explanation(*chosen, None, 0.0, 0.0, [], [])
    baseline, terms = model.evidence(row.select(slice(0, 1)), best, rival)
    terms = sorted((term for term in terms if term.weight), key=lambda term: -abs(term.weight))
    score = float(logits[0, best] - logits[0, rival])
    return Explanation(*chosen, labels[rival], score, float(baseline), terms, [])


def top_features(model: MatrixModel[Any], label: Label, n: int) -> list[Term]:
    if not isinstance(n, Integral) or n < 0:
        raise Error(f"n must be a whole number from 0 up, not {n!r}")
    model.check_has_rows()
    classes = tuple(model.schema.classes.tolist())
    strengths = model.strengths(int(places([label], classes)[0]))
    found = np.flatnonzero(strengths > 0) if len(classes) > 1 else np.empty(0, int)
    found = found[np.argsort(-strengths[found], kind="stable")[:n]].tolist()
    return [Term(model.column_name(column), float(strengths[column])) for column in found]
