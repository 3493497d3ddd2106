"""Fitting a text model: count, then fit what does not add up."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.calibration import MAX_SCORES, HeldOut
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_REFINED_CHARACTERS
from tallybayes.core.threads import parallel_map
from tallybayes.text.counting import add_all, count_batch
from tallybayes.text.evidence import Evidence, LeaveOneOut
from tallybayes.text.examples import Examples
from tallybayes.text.model import TextModel
from tallybayes.text.refinement import refine
from tallybayes.text.sample import ENOUGH_ROWS, Sample
from tallybayes.text.scorer import Scores
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import UNIT, TextCounts
from tallybayes.tokens.chunks import chunks_of

_FOLDS = 5


def fit(spec: TextSpec, batches: Iterable[Examples], n_jobs: int | None = None) -> TextModel:
    """Train in one pass. Unless the model is refined, only one batch is held at a time."""
    pieces = (piece for batch in batches for piece in batch.batches())
    if spec.refine:
        return _fit_refined(spec, pieces, n_jobs)
    return finish(spec, *count_and_sample(spec, pieces, n_jobs), n_jobs)


def recalibrate(model: TextModel, batches: Iterable[Examples], n_jobs: int | None) -> TextModel:
    """Refit the probabilities on rows that the model has not learned."""
    most = MAX_SCORES // max(1, len(model.classes))
    parts: list[HeldOut] = []
    offered = 0
    for batch in batches:
        for start in range(0, len(batch.texts), most):
            piece = batch.select(np.arange(start, min(start + most, len(batch.texts))))
            parts.append(model.held_out(piece, n_jobs))
            offered += len(piece.texts)
            if sum(len(part.labels) for part in parts) > 2 * most:
                parts = [HeldOut.join(parts).sample(most)]
    if not parts:
        raise Error("there are no rows to calibrate on")
    rows = HeldOut.join(parts)
    return model.calibrated_on(rows.sample(most) if offered > most else rows)


def count_and_sample(
    spec: TextSpec, batches: Iterable[Examples], n_jobs: int | None
) -> tuple[TextCounts, list[Sample]]:
    """All that an unrefined model needs of its rows. There is a sample if it is calibrated."""
    samples: list[Sample] = []

    def count_each() -> Iterator[TextCounts]:
        for batch in batches:
            counts, rows = count_batch(batch, spec, n_jobs)
            if spec.is_calibrated:
                samples[:] = [Sample.merge([*samples, Sample.of(batch, rows)])]
            yield counts

    return add_all(count_each(), spec.budget), samples


def finish(
    spec: TextSpec, counts: TextCounts, samples: list[Sample], n_jobs: int | None
) -> TextModel:
    """The model of these counts, calibrated on the samples of their rows."""
    model = _model_of(spec, counts)
    _ = model.log_prior  # a class_prior that does not suit the classes fails now, not on first use
    if not samples:
        return model
    hold_out = _held_out_in_turn if spec.textbook else _left_out
    rows = hold_out(model, Sample.merge(samples), n_jobs)
    return model.calibrated_on(rows) if rows else model


def _model_of(spec: TextSpec, counts: TextCounts) -> TextModel:
    if not counts.documents:
        raise Error("there are no texts to learn from")
    return replace(TextModel.empty(spec), counts=counts)


def _left_out(model: TextModel, sample: Sample, n_jobs: int | None) -> HeldOut:
    (texts, classes, labels, weights), amounts = sample.for_model(model.classes)
    scorer, features = LeaveOneOut(model.evidence), model.spec.tokenizer.features

    def score(rows: slice) -> Scores:
        return scorer.scores(features(texts[rows]), labels[rows], amounts[rows])

    chunks = chunks_of(texts, row_cost=len(classes))
    return Scores.join(parallel_map(score, chunks, n_jobs)).held_out(labels, weights)


def _held_out_in_turn(model: TextModel, sample: Sample, n_jobs: int | None) -> HeldOut | None:
    """Smoothers have no formula for leaving one row out, so fifths are subtracted in turn."""
    examples, amounts = sample.for_model(model.classes)
    examples, parts = examples._replace(weights=amounts / UNIT), []
    for fold in range(min(_FOLDS, len(amounts))):
        tested = examples.select(np.arange(fold, len(amounts), _FOLDS))
        rest = model.counts.minus(count_batch(tested, model.spec, n_jobs)[0], keep_classes=True)
        if rest.documents:
            parts.append(replace(model, counts=rest).held_out(tested, n_jobs))
    return HeldOut.join(parts) if parts else None


def _fit_refined(spec: TextSpec, batches: Iterable[Examples], n_jobs: int | None) -> TextModel:
    kept: list[Examples] = []
    fingerprints: list[Array] = []

    def count_each() -> Iterator[TextCounts]:
        size = 0
        for batch in batches:
            if (size := size + sum(map(len, batch.texts))) > MAX_REFINED_CHARACTERS:
                raise Error(f"refining takes at most {MAX_REFINED_CHARACTERS:,} characters of text")
            counts, rows = count_batch(batch, spec, n_jobs)
            kept.append(batch)
            fingerprints.append(rows.fingerprints)
            yield counts

    def refined(counts: TextCounts, rows: Examples) -> TextModel:
        refinement = refine(rows, Evidence(counts.frequent(spec.min_count)), spec.tokenizer, n_jobs)
        return replace(_model_of(spec, counts), refinement=refinement)

    counts = _model_of(spec, add_all(count_each())).counts
    examples, prints = Examples.join(kept), np.concatenate(fingerprints)
    # In order of content, so that the order of the file does not show in the model.
    order = np.lexsort((examples.weights, prints, examples.labels))
    order = order[examples.weights[order] > 0]
    examples, folds = examples.select(order), _folds(prints[order])
    held_out: list[HeldOut] = []
    for fold in range(_FOLDS if spec.is_calibrated else 0):
        tested = examples.select(np.flatnonzero(folds == fold))
        trained = examples.select(np.flatnonzero(folds != fold))
        if tested.texts and trained.texts:
            parts = (count_batch(batch, spec, n_jobs)[0] for batch in tested.batches())
            rest = counts.minus(add_all(parts), keep_classes=True)
            held_out.append(refined(rest, trained).held_out(tested, n_jobs))
        if sum(len(part.labels) for part in held_out) >= ENOUGH_ROWS:
            break
    model = refined(counts, examples)
    _ = model.log_prior  # which checks the class_prior
    return model.calibrated_on(HeldOut.join(held_out)) if held_out else model


def _folds(fingerprints: Array) -> Array:
    """Deal rows, which are grouped by class, into folds in turn. Copies stay together."""
    copies = np.diff(run_offsets(fingerprints))
    return np.repeat(np.arange(len(copies)) % _FOLDS, copies)
