"""Reading a text model: why it chose a class, and what marks each class."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tallybayes.core.arrays import Array, split_rows
from tallybayes.core.explanation import Explanation, Term, heaviest_first
from tallybayes.core.labels import Label, places
from tallybayes.core.parameters import count
from tallybayes.core.probabilities import softmax
from tallybayes.core.ranking import best_and_rival, strongest
from tallybayes.text.model import TextModel
from tallybayes.text.scorer import Scorer
from tallybayes.text.textbook.scorer import TextbookScorer
from tallybayes.tokens.features import Features
from tallybayes.tokens.spelling import Speller

_SCORES_AT_ONCE = 1 << 20


def explain(model: TextModel, text: str) -> Explanation:
    explanation = _take_apart(model, text)
    explanation.text = text
    return explanation


def _take_apart(model: TextModel, text: str) -> Explanation:
    """Features that cover the same words, such as a word and its stem, share one term."""
    scorer = model.scorer_for([text])
    blend, scores = model.blend, scorer.scores(model.spec.features([text]))
    logits = blend.logits(scores)
    best, rival = best_and_rival(logits[0])
    softmax(probabilities := logits.copy())
    label, probability = model.classes[best], float(probabilities[0, best])
    if rival is None:
        return Explanation(label, probability, None, 0.0, 0.0, [], [])

    located, starts, ends = model.spec.tokenizer.locate(text, model.spec.scored_features)
    leads, known = _leads(model, scorer, located, best, rival)
    leads = (blend.slopes * scores.factors[:, 0]) @ leads[:, known]
    weights: dict[str, float] = defaultdict(float)
    spans: dict[str, tuple[int, int]] = {}
    for start, end, lead in sorted(
        zip(starts[known].tolist(), ends[known].tolist(), leads.tolist(), strict=True)
    ):
        weights[text[start:end]] += lead
        spans.setdefault(text[start:end], (start, end))
    terms = heaviest_first(map(Term._make, weights.items()))

    baseline = blend.baseline if terms else blend.log_prior
    return Explanation(
        label,
        probability,
        model.classes[rival],
        float(logits[0, best] - logits[0, rival]),
        float(baseline[best] - baseline[rival]),
        terms,
        [spans[term.feature] for term in terms],
    )


def _leads(
    model: TextModel, scorer: Scorer | TextbookScorer, terms: Features, best: int, rival: int
) -> tuple[Array, Array]:
    """Score each term alone: by kind of score, its lead for a class; and whether it counts."""
    keys, offsets = terms
    leads = np.empty((len(model.blend.slopes), len(offsets) - 1))
    known = np.empty(len(offsets) - 1, bool)
    for part in split_rows(offsets, _SCORES_AT_ONCE // len(model.classes)):
        bounds = offsets[part.start : part.stop + 1]
        sums, factors = scorer.scores(Features(keys[bounds[0] : bounds[-1]], bounds - bounds[0]))
        leads[:, part], known[part] = sums[:, :, best] - sums[:, :, rival], factors[0] > 0
    return leads, known


def top_features(model: TextModel, labels: Sequence[Label], n: int) -> list[list[Term]]:
    """For each class, the features whose weight for it most exceeds their mean for the others."""
    n = count("n", n)
    slopes, scorer, classes = model.blend.slopes, model.scorer, len(model.classes)
    keys = scorer.index.table[scorer.index.slots]
    speller = Speller(model.counts.vocabulary, keys, model.spec.tokenizer)
    totals = np.dot(slopes, [table.times(np.ones(classes)) for table in scorer.tables])
    totals += slopes[-1] * scorer.absent.sum()

    def terms_of(label: int) -> list[Term]:
        own = np.dot(slopes, [table.column(label) for table in scorer.tables])
        own += slopes[-1] * scorer.absent[label]
        leads = own - (totals - own) / max(1, classes - 1)
        found = strongest(leads, n)
        return [Term(speller.spell(int(keys[feature])), float(leads[feature])) for feature in found]

    return [terms_of(label) for label in places(labels, model.classes)]
