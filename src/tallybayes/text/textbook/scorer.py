"""Scoring texts under a textbook model."""

import numpy as np

from tallybayes.core.arrays import Array, is_among
from tallybayes.core.index import Index
from tallybayes.core.kernels import kernel, u64
from tallybayes.core.probabilities import log_shares
from tallybayes.core.weights import Cells, Weights
from tallybayes.text.scorer import Scores
from tallybayes.text.state import TextCounts
from tallybayes.text.textbook.chains import chain_formula
from tallybayes.text.textbook.formulas import FORMULAS, Table
from tallybayes.text.textbook.spec import Textbook
from tallybayes.tokens.features import Features


class TextbookScorer:
    """Gives ln P(text given class), undamped, less the `intercepts`."""

    def __init__(self, counts: TextCounts, spec: Textbook) -> None:
        self.index = index = Index.of(counts.cells.keys)
        table = Table.of(counts, index.offsets)
        if spec.is_chain:
            formula = chain_formula(table, spec, index.table[index.slots], counts.vocabulary.keys)
        else:
            name = spec.model if spec.smoothing == "lidstone" else spec.smoothing
            formula = FORMULAS[name](table, spec)
        cells = Cells(index.offsets, counts.cells.classes, formula.cells)
        self.tables, self.absent = [cells], formula.by_class
        self._spec, self._formula, self._documents = spec, formula, table.documents
        self._weights = Weights(index, cells, None)
        self._by_feature = index.by_slot(np.asarray(formula.by_feature), np.float64)
        if spec.has_contexts and formula.contexts is not None:
            self._contexts = Weights(index, cells._replace(values=formula.contexts), None)
            # A run's cell only corrects its words' weights, and is no strength to rank it by.
            is_word = is_among(counts.cells.keys, counts.vocabulary.keys)
            self.tables = [cells._replace(values=np.where(is_word, formula.cells, np.nan))]

    def intercepts(self, log_prior: Array) -> Array:
        """What a text's score has besides its features and the log prior."""
        live = np.isfinite(log_prior)
        if self._spec.model == "complement":  # which has no prior
            return np.where(live, -log_shares(self._documents), 0)
        if self._spec.model == "log1p":
            return np.where(live, np.log1p(np.exp(log_prior)) - log_prior, 0)
        return np.where(live, self._formula.constant, 0)

    def scores(self, features: Features) -> Scores:
        slots, offsets = self.index.find(features.keys), features.offsets
        scores = Scores.allocate(1, len(offsets) - 1, len(self.absent))
        if self._spec.has_contexts:
            slots, offsets = self._add_runs(slots, offsets, scores.sums[0])
        self._weights.add_up(slots, offsets, scores.sums[0])
        smooths = self._spec.unknown == "smooth"
        _add_dense_parts(
            slots, offsets, self._by_feature, self.absent, self._formula.unknown, smooths, scores
        )
        return scores

    def _add_runs(self, slots: Array, offsets: Array, sums: Array) -> tuple[Array, Array]:
        """Add what a chain has beyond single words, and return just those."""
        longest, width = self._spec.ngrams, self._spec.scored_features.keys_per_word
        by_word, words = slots.reshape(-1, width), offsets // width
        if self._spec.unknown == "skip":
            by_word[by_word[:, 0] == self.index.unknown] = self.index.unknown
        self._weights.add_up(by_word[:, 1:longest].flatten(), words * (longest - 1), sums)
        self._contexts.add_up(by_word[:, longest:].flatten(), words * (longest - 1), sums)
        return by_word[:, 0].flatten(), words


@kernel(microseconds=0.4)
def _add_dense_parts(
    slots: Array,
    offsets: Array,
    by_feature: Array,
    by_class: Array,
    unknown: Array,
    smooths: bool,
    scores: Scores,
) -> None:
    sums, factors = scores
    for row in range(len(offsets) - 1):
        known, shared = 0, 0.0
        for index in range(offsets[row], offsets[row + 1]):
            known += slots[u64(index)] != len(by_feature) - 1
            shared += by_feature[slots[u64(index)]]
        new = (offsets[row + 1] - offsets[row] - known) * smooths
        for label in range(len(by_class)):
            sums[0, row, label] += shared + known * by_class[label] + new * unknown[label]
        factors[0, row] = 1.0 if known + new else 0.0
