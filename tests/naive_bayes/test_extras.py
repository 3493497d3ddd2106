"""What the drop-ins add to scikit-learn's classes."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import tallybayes as tb
from tallybayes.modelfile import container
from tallybayes.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from tests.naive_bayes.support import each_class, rows_for
from tests.support import FIXTURES, file_bytes, refusal


def assert_alike(first, second, X):
    assert_allclose(first.class_count_, second.class_count_)
    assert_allclose(first.predict_joint_log_proba(X), second.predict_joint_log_proba(X), 1e-8)


@each_class
@given(seed=st.integers(0, 999), kept=st.integers(30, 59))
def test_unlearning_reverses_learning(make, seed, kept):
    X, y = rows_for(make, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, 60)
    classifier = make().fit(X, y, weights).unlearn(X[kept:], y[kept:], weights[kept:])
    assert_alike(classifier, make().fit(X[:kept], y[:kept], weights[:kept]), X)


@each_class
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("is_weighted", [False, True])
def test_every_row_can_be_unlearned_in_turn(make, seed, is_weighted):
    X, y = rows_for(make, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, 60) if is_weighted else np.ones(60)
    classifier = make().fit(X, y, weights)
    # A Gaussian model knows a single row from rounding error only by its weight of 1.
    for rows in np.split(np.arange(60), range(1, 60 - is_weighted)):
        classifier.unlearn(X[rows], y[rows], weights[rows])
    with pytest.raises(tb.Error, match="not learned any rows"):
        classifier.predict(X)
    assert file_bytes(classifier.partial_fit(X, y)) == file_bytes(make().fit(X, y))


@each_class
@pytest.mark.parametrize(
    ("rows", "labels"), [([[0, 9]], [0]), ([[0, 9]], [1]), ([[0, 1]] * 2, [1] * 2)]
)
def test_unlearning_what_was_never_learned_is_refused(make, rows, labels):
    classifier = make().fit([[1, 0], [2, 0], [1, 1]], [0, 0, 1])
    before = file_bytes(classifier)
    with pytest.raises(tb.Error, match="has not learned these"):
        classifier.unlearn(rows, labels)
    assert file_bytes(classifier) == before


def test_an_absence_that_was_never_learned_is_not_unlearned():
    with pytest.raises(tb.Error, match="has not learned these"):
        BernoulliNB().fit([[1], [1]], [0, 0]).unlearn([[0]], [0])


@each_class
def test_merged_parts_are_the_whole_even_with_different_classes(make):
    X, y = rows_for(make)
    y = np.array(["a", "bb", "ccc"])[y]
    parts = [make().fit(X[rows], y[rows].tolist()) for rows in np.split(y.argsort(), [10, 45])]
    merged = tb.merge(parts)
    assert type(merged) is make
    assert merged.classes_.tolist() == ["a", "bb", "ccc"]
    assert_alike(merged, make().fit(X, y), X)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: BernoulliNB().fit([[1]], [0]), "different kinds"),
        (lambda: tb.TextClassifier().fit(["x"], [0]), "different kinds"),
        (lambda: MultinomialNB(alpha=2).fit([[1]], [0]), "different parameters"),
        (lambda: MultinomialNB().fit([[1, 1]], [0]), "different features"),
        (lambda: MultinomialNB().fit([[1]], ["0"]), "one type"),
        (MultinomialNB, "not fitted"),
    ],
)
def test_unlike_models_are_not_merged(other, message):
    with pytest.raises(tb.Error, match=message):
        tb.merge([MultinomialNB().fit([[1]], [0]), other()])


@each_class
def test_an_explanation_adds_up_to_the_log_odds(make):
    X, y = rows_for(make)
    classifier = make().fit(X, y)
    for row, logs in zip(X, classifier.predict_log_proba(X), strict=True):
        found = classifier.explain(row)
        assert [found.label, found.rival] == np.argsort(-logs, kind="stable")[:2].tolist()
        assert found.probability == pytest.approx(np.exp(logs.max()))
        assert found.score == pytest.approx(logs[found.label] - logs[found.rival])
        assert found.score == pytest.approx(found.baseline + sum(dict(found.terms).values()))


def test_a_row_to_explain_may_come_in_any_form():
    X, y = rows_for(MultinomialNB)
    classifier, matrix = MultinomialNB().fit(X, y), sparse.csr_array(X)
    for row in (X[0].tolist(), X[:1], X[:1].tolist(), matrix[:1], matrix[0]):
        assert classifier.explain(row) == classifier.explain(X[0])
    with pytest.raises(tb.Error, match="one row"):
        classifier.explain(X)


@each_class
def test_the_telling_feature_is_named_first(make):
    frame = pd.DataFrame({"noise": [1, 2, 1, 2] * 5, "signal": [0, 0, 3, 3] * 5})
    classifier = make().fit(frame, list("aabb") * 5)
    expected = "signal=3" if make is CategoricalNB else "signal"
    assert [term.feature for term in classifier.top_features("b", 1)] == [expected]
    assert classifier.explain(frame.iloc[2]).terms[0].feature == expected
    with pytest.raises(tb.Error, match="no class 'c'"):
        classifier.top_features("c")


def test_decisions_heed_costs_and_confidence():
    classifier, rows = MultinomialNB().fit([[3, 1], [1, 3]], ["ham", "spam"]), [[0, 1], [0, 9]]
    assert classifier.decide(rows).tolist() == ["spam", "spam"]
    assert classifier.decide(rows, costs={"ham": {"spam": 9}}).tolist() == ["ham", "spam"]
    assert classifier.decide(rows, min_confidence=0.9).tolist() == [None, "spam"]


@each_class
@pytest.mark.parametrize(
    "labels", [np.uint8([3, 1, 2]), np.array(list("abc")), np.array([*"abc"], object)]
)
def test_a_file_gives_back_the_same_classifier(make, labels, tmp_path):
    X, y = rows_for(make)
    frame = pd.DataFrame(X, columns=list("wxyz"))
    parameters = {"priors" if make is GaussianNB else "class_prior": [0.5, 0.25, 0.25]}
    classifier = make(**parameters).fit(frame, labels[y])
    classifier.save(tmp_path / "model")
    loaded = tb.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (make, classifier.get_params())
    assert_array_equal(loaded.classes_, classifier.classes_, strict=True)
    assert_array_equal(loaded.predict_proba(frame), classifier.predict_proba(frame))
    for model in (loaded, classifier):
        model.unlearn(frame[:9], labels[y[:9]])
    assert file_bytes(loaded) == file_bytes(classifier)


@pytest.mark.parametrize(
    ("header_change", "array_change"),
    [
        ({"features": 3}, {}),
        ({"classes": [1, 0]}, {}),
        ({"names": ["one"]}, {}),
        ({}, {"sizes": np.array([1, 9])}),
        ({}, {"weights": np.array([1, np.nan])}),
    ],
)
def test_a_good_checksum_does_not_excuse_bad_content(header_change, array_change, tmp_path):
    header, arrays = container.read(io.BytesIO(file_bytes(CategoricalNB().fit(np.eye(2), [0, 1]))))
    with (tmp_path / "model").open("wb") as file:
        container.write(file, header | header_change, arrays | array_change)
    with pytest.raises(tb.Error, match=r"model: .*damaged"):
        tb.load(tmp_path / "model")


def test_a_file_of_the_first_format_still_opens():
    expected = json.loads((FIXTURES / "matrix-1.json").read_text("utf-8"))
    found = tb.load(FIXTURES / "matrix-1.tally").predict_proba(pd.DataFrame(expected["rows"]))
    assert_allclose(found, expected["probabilities"])


@pytest.mark.parametrize("command", [("inspect",), ("predict", "--input", "x")])
def test_commands_refuse_the_file_in_one_line(command):
    line = refusal(command[0], FIXTURES / "matrix-1.tally", *command[1:])
    assert "matrix-1.tally: this model takes matrices" in line
