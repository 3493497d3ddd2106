"""Columns of text, which the default text model reads."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.labels import Classes
from tallybayes.tables.data.cells import Coded
from tallybayes.tables.members.own import Own
from tallybayes.text.counting import add_all, count_batch, document_amounts
from tallybayes.text.evidence import LeaveOneOut
from tallybayes.text.examples import Examples
from tallybayes.text.model import TextModel
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import TextCounts
from tallybayes.tokens.chunks import chunks_of

_SPEC = TextSpec.checked()


def count_texts(
    cells: Coded, classes: Classes, labels: Array, weights: Array, n_jobs: int | None
) -> TextCounts:
    batches = Examples(_texts_of(cells), classes, labels, weights).batches()
    return add_all(count_batch(batch, _SPEC, n_jobs)[0] for batch in batches)


def _texts_of(cells: Coded) -> list[str]:
    return cells.spread(cells.values, "", object).tolist()


class Texts:
    def __init__(self, counts: TextCounts) -> None:
        self.model = replace(TextModel.empty(_SPEC), counts=counts)

    def term(self, cells: Coded, own: Own | None) -> Array:
        """By row and class: the text's score, at its usual slope."""
        texts = _texts_of(cells) if own else [*cells.values, ""]
        term = np.empty((len(texts), len(self.model.classes)))
        for rows in chunks_of(texts):
            features = _SPEC.features(texts[rows])
            if own:
                amounts = document_amounts(np.diff(features.offsets)) * own.weights[rows]
                scores = self._left_out.scores(features, own.labels[rows], amounts.astype(np.int64))
            else:
                scores = self.model.scorer.scores(features)
            term[rows] = scores.sums[0] * (_SPEC.usual_slopes[0] * scores.factors[0, :, None])
        return term if own else term[cells.codes]

    @cached_property
    def _left_out(self) -> LeaveOneOut:
        return LeaveOneOut(self.model.evidence)
