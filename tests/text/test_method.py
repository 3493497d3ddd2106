"""The model computes what docs/methods.md says."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import corpora
from benchmarks.accuracy import measure
from tallybayes import TextClassifier
from tallybayes.text.evidence import LeaveOneOut
from tests import reference
from tests.support import (
    columns_of,
    labelled_rows,
    needs_corpora,
    plain_kernels,
    synthetic,
    tricky_texts,
)


@given(labelled_rows, tricky_texts)
def test_probabilities_follow_the_formulas(rows, text):
    texts, labels = columns_of(rows)
    expected = [reference.Model(texts, labels).probabilities(asked) for asked in (text, texts[0])]
    found = TextClassifier(calibrate=False).fit(texts, labels).predict_proba([text, texts[0]])
    assert found == pytest.approx(np.array(expected), abs=1e-5)


@given(labelled_rows)
def test_leaving_a_row_out_takes_its_amount_off_its_features(rows):
    texts, labels = columns_of(rows)
    model, amount = TextClassifier().fit(texts, labels)._fitted(), reference.amount(texts[0])
    label = np.array([model.classes.index(labels[0])])
    scores = LeaveOneOut(model.evidence).scores(
        model.spec.tokenizer.features(texts[:1]), label, np.array([amount])
    )
    expected = reference.Model(texts, labels).scores(texts[0], without={labels[0]: amount})
    assert scores.sums[0, 0] * scores.factors[0, 0] == pytest.approx(expected, abs=1e-5)


@given(labelled_rows, st.booleans())
def test_plain_and_compiled_kernels_give_the_same_model(rows, refine):
    texts, labels = columns_of(rows)
    compiled = TextClassifier(refine=refine).fit(texts, labels).predict_proba(texts)
    with plain_kernels():
        plain = TextClassifier(refine=refine).fit(texts, labels).predict_proba(texts)
    assert np.array_equal(compiled, plain)


@pytest.mark.parametrize("refine", [False, True])
def test_copies_of_rows_do_not_make_the_model_sure_of_noise(refine):
    texts, _ = synthetic(400)
    labels = np.random.default_rng(0).integers(2, size=400).tolist()
    classifier = TextClassifier(refine=refine).fit(texts * 5, labels * 5)
    assert classifier.predict_proba(synthetic(200, seed=1)[0]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("refine", [False, True])
def test_recalibrating_fits_the_rows_given_and_leaves_the_counts(refine):
    classifier = TextClassifier(refine=refine).fit(*synthetic(500, classes=2))
    texts, counts = synthetic(1000, classes=2, seed=1)[0], classifier._fitted().counts
    classifier.recalibrate(texts, [0] * 900 + [1] * 100)
    assert classifier.predict_proba(texts)[:, 0].mean() == pytest.approx(0.9, abs=0.01)
    assert classifier._fitted().counts is counts


@needs_corpora
@pytest.mark.parametrize(("refine", "least_accuracy"), [(False, 89.5), (True, 91.0)])
def test_accuracy_and_calibration_over_the_public_corpora(refine, least_accuracy):
    results = [
        measure(TextClassifier(refine=refine), corpora.load(name)) for name in corpora.names()
    ]
    accuracy, calibration_error = np.mean(results, axis=0)
    assert accuracy >= least_accuracy
    assert calibration_error <= 3
