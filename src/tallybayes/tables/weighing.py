"""Choosing the rows that a model's weights are fitted on, and scoring them."""

import numpy as np

from tallybayes.core.arrays import Array, lengths_of
from tallybayes.core.calibration import Calibration
from tallybayes.core.probabilities import log_shares
from tallybayes.core.threads import one_blas_thread, parallel_map
from tallybayes.tables.blending import Scored, fit_weights
from tallybayes.tables.columns import FINE_BINS
from tallybayes.tables.encoding import Encoded
from tallybayes.tables.members.own import Own
from tallybayes.tables.model import TableModel
from tallybayes.tables.sample import Sample, hash_encoded, pick
from tallybayes.tables.scorer import usual_weights

_MOST_ROWS = 16_000
# Rows times classes; but with many classes, each still gets some rows, while memory allows.
_SCORES = 100_000
_ROWS_PER_CLASS = 10
_MOST_TERM_CELLS = 1 << 26
# Equal rows are taken for copies of one if chance would give fewer than so many, and if they are
# no more than this part of their class.
_BY_CHANCE = 0.1
_MOST_OF_CLASS = 0.05
_FINER_THAN_BINS = 4.0  # nats by which equal numbers are rarer than equal bins


def weigh(
    model: TableModel, sample: Sample, rows: Encoded, are_learned: bool, n_jobs: int | None
) -> TableModel:
    """Fit the weights on a sample, whose rows are left out in turn if the model has them."""
    scorer, sizes, present = model.scorer, model.counts.sizes, model.scorer.present_terms()
    _, own_classes, labels, weights = sample.examples
    size = min(_MOST_ROWS, max(_SCORES // len(sizes), _ROWS_PER_CLASS * len(sizes)))
    size = min(size, _MOST_TERM_CELLS // (len(sizes) * len(present)))
    everything = np.full(len(own_classes), np.iinfo(np.uint64).max)
    picked = pick(hash_encoded(rows), labels, weights, everything, size)
    chances = (sample.chances() * (picked.bounds / everything))[labels[picked.rows]]
    labels, rows = (
        sample.examples.under(model.classes).labels[picked.rows],
        rows.select(picked.rows),
    )
    taken = _left_out(model, rows, labels, picked.weights) if are_learned else np.zeros(len(labels))
    # Each class gets back its true share, but what is left out together is one row's evidence.
    weights = picked.weights / chances
    weights *= (picked.weights / np.maximum(taken, 1)).sum() / weights.sum()

    terms = np.empty((len(present), len(sizes), rows.size), np.float32)

    def score(chunk: slice) -> None:
        own, places = Own(labels[chunk], taken[chunk]), np.arange(len(labels[chunk]))
        for place, run in scorer.terms(rows.select(chunk), own if are_learned else None):
            first = present.searchsorted(place)
            true = run[:, places, own.labels][:, None]
            np.subtract(run.transpose(0, 2, 1), true, out=terms[first : first + len(run), :, chunk])

    usual, stiffness = usual_weights(model.spec)
    with one_blas_thread():
        parallel_map(score, scorer.chunks(rows.size), n_jobs)
        # The only row of a class cannot be recognised without itself: it tells only of the prior.
        terms[:, :, sizes[labels] <= taken] = 0
        scored = Scored(terms, labels, weights * (sizes[labels] > 0))
        usual[present], biases = fit_weights(
            scored, log_shares(sizes), usual[present], stiffness[present]
        )
    return model.calibrated(Calibration.rounded(usual, biases, model.classes))


def _left_out(model: TableModel, rows: Encoded, labels: Array, weights: Array) -> Array:
    """How much of each distinct row to leave out: all its copies, or only one.

    Copies that were made, as by oversampling, would vouch for each other. But where rows repeat
    by nature, as with a few columns of few values, new rows will have such company too.
    """
    taken, sizes = np.minimum(weights, 1), model.counts.sizes[labels]
    repeated = np.flatnonzero((weights > 1) & (weights <= _MOST_OF_CLASS * sizes))
    if len(repeated):
        rows, only_naive = rows.select(repeated), np.zeros(len(model.calibration.slopes))
        only_naive[0] = 1
        uses = model.scorer.weighted(only_naive).uses
        logs = model.scorer.factors.sums(rows.slots, uses, 1)[
            0, np.arange(rows.size), labels[repeated]
        ]
        for text in rows.texts:  # at about one nat a character
            logs -= text.spread(lengths_of(text.values).tolist(), 0, np.float64)
        numbers = model.spec.encoder.numbers.values()
        logs -= _FINER_THAN_BINS * sum(len(column.masses) > FINE_BINS for column in numbers)
        # If nearly all rows are heavy, their weights are not a number of independent rows.
        unit = max(1.0, float(np.quantile(weights, 0.1)))
        made = repeated[logs + np.log(sizes[repeated] / unit) < np.log(_BY_CHANCE)]
        taken[made] = weights[made]
    return taken
