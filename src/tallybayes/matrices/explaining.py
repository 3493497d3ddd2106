"""Reading a matrix model: why it chose a class, and what marks each class."""

from typing import Any

from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term, heaviest_first
from tallybayes.core.labels import Label, places
from tallybayes.core.parameters import count
from tallybayes.core.ranking import best_and_rival, strongest
from tallybayes.matrices.matrix import Matrix
from tallybayes.matrices.model import MatrixModel
from tallybayes.matrices.scores import to_probabilities


def explain(model: MatrixModel[Any], row: Matrix) -> Explanation:
    if row.shape[0] != 1:
        raise Error(f"explain takes one row, not {row.shape[0]:,}")
    labels, logits = model.schema.classes.tolist(), model.logits(row)
    to_probabilities(probabilities := logits.copy())
    best, rival = best_and_rival(logits[0])
    chosen = labels[best], float(probabilities[0, best])
    if rival is None:
        return Explanation(*chosen, None, 0.0, 0.0, [], [])
    baseline, terms = model.evidence(row.select(slice(0, 1)), best, rival)
    terms = heaviest_first(term for term in terms if term.weight)
    score = float(logits[0, best] - logits[0, rival])
    return Explanation(*chosen, labels[rival], score, float(baseline), terms, [])


def top_features(model: MatrixModel[Any], label: Label, n: int) -> list[Term]:
    n = count("n", n)
    model.check_has_rows()
    classes = tuple(model.schema.classes.tolist())
    strengths = model.strengths(int(places([label], classes)[0]))
    found = strongest(strengths, n) if len(classes) > 1 else []
    return [Term(model.column_name(column), float(strengths[column])) for column in found]
