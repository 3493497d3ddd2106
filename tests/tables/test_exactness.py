"""Under a frozen spec, learning, unlearning and merging are exact. Equal files show it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tallybayes as tb
from tests.support import columns_of, file_bytes
from tests.tables.support import (
    COUNTED,
    assert_agree,
    assert_distributions,
    counted_models,
    customers,
    every_model,
    fit,
    mixed,
)

# Rows for a model of `mixed`, with values and a class that it has not seen.
_row = st.fixed_dictionaries(
    {
        "size": st.none() | st.floats(-8, 8),
        "age": st.none() | st.integers(0, 99),
        "colour": st.sampled_from(["red", "blue", "amber", "紫", None]),
        "shape": st.sampled_from(["round", "flat", "bent", None]),
    }
)
batches = st.lists(st.tuples(_row, st.sampled_from("abcd")), min_size=1, max_size=8)
counted = st.sampled_from(list(COUNTED.values()))


@counted_models
def test_row_order_and_threads_never_show_in_a_model(setting):
    X, y = customers()
    order = np.random.default_rng(0).permutation(len(y))
    alone, shared = (
        fit(X, y, n_jobs=1, **setting),
        fit(X.iloc[order], y[order], n_jobs=3, **setting),
    )
    assert file_bytes(shared) == file_bytes(alone)
    assert (shared.predict_proba(X) == alone.predict_proba(X)).all()


def test_nor_do_they_when_the_weights_are_fitted_on_a_sample():
    X, y = mixed(50_000)
    assert file_bytes(fit(X[::-1], y[::-1], n_jobs=3)) == file_bytes(fit(X, y, n_jobs=1))


@every_model
def test_a_sample_weight_is_as_many_copies_and_zero_is_none(setting):
    X, y = mixed()
    weights = np.arange(len(y)) % 4
    copies = np.arange(len(y)).repeat(weights)
    weighted, repeated = fit(X, y, weights, **setting), fit(X.iloc[copies], y[copies], **setting)
    assert weighted.class_count_.tolist() == repeated.class_count_.tolist()
    assert_agree(weighted, repeated, X, 1e-7)


@counted_models
def test_learning_and_then_unlearning_restores_the_file(setting):
    classifier, more = fit(*customers(), **setting), customers("test")
    before = file_bytes(classifier)
    assert file_bytes(classifier.partial_fit(*more)) != before
    assert file_bytes(classifier.unlearn(*more)) == before


@settings(max_examples=30)
@given(counted, batches)
def test_unlearning_leaves_no_trace_of_categories_or_classes(setting, rows):
    classifier = fit(*mixed(100), **setting)
    before = file_bytes(classifier)
    classifier.partial_fit(*columns_of(rows)).unlearn(*columns_of(rows[::-1]))
    assert file_bytes(classifier) == before


@settings(max_examples=30)
@given(counted, st.lists(batches, min_size=1, max_size=3), st.randoms())
def test_batches_and_merges_in_any_order_equal_one_batch(setting, parts, random):
    first = fit(*mixed(100), **setting)
    rows = [row for part in parts for row in part]
    whole = first.blank().partial_fit(*columns_of(rows))
    random.shuffle(parts)
    learner = first.blank()
    for part in parts:
        learner.partial_fit(*columns_of(part))
    merged = tb.merge(first.blank().partial_fit(*columns_of(part)) for part in parts)
    assert file_bytes(learner) == file_bytes(merged) == file_bytes(whole)


@every_model
def test_parts_learned_under_one_spec_merge_into_the_whole(setting):
    X, y = customers()
    whole = fit(X, y, **setting)
    before = file_bytes(whole)
    parts = [whole.blank().partial_fit(X[rows], y[rows]) for rows in (y == "yes", y == "no")]
    merged = tb.merge(parts)
    assert (merged.model, merged.parents_) == (whole.model, whole.parents_)
    assert_agree(merged, whole, X)
    assert file_bytes(whole) == before
    if setting in COUNTED.values():
        assert file_bytes(merged) == before


@every_model
def test_unlearning_some_rows_equals_never_learning_them(setting):
    X, y = customers()
    classifier = fit(X, y, **setting)
    rest = classifier.blank().partial_fit(X[200:], y[200:])
    assert_agree(classifier.unlearn(X[:200], y[:200]), rest, X)


@every_model
def test_fractional_weights_are_unlearned(setting):
    (X, y), more = mixed(), mixed(50, seed=1)
    weights = np.random.default_rng(0).random(50)
    classifier = fit(X, y, **setting).partial_fit(*more, sample_weight=weights)
    assert_agree(classifier.unlearn(*more, sample_weight=weights), fit(X, y, **setting), X)


@every_model
def test_new_classes_and_categories_are_learned_under_the_same_spec(setting):
    X, y = mixed()
    classifier = tb.TableClassifier(**setting).partial_fit(X, y, classes=["a", "b", "c"])
    spec = classifier.columns_, classifier.parents_
    new = mixed(100, seed=1)[0].assign(colour="amber", shape="bent")
    classifier.partial_fit(new, ["ab"] * 100)
    assert classifier.classes_.tolist() == ["a", "ab", "b", "c"]
    assert (classifier.columns_, classifier.parents_) == spec
    assert classifier.score(new, ["ab"] * 100) > 0.9
    assert classifier.score(X, y) > 0.7


def test_a_class_declared_ahead_of_its_rows_is_impossible_until_then():
    X, y = mixed()
    classifier = tb.TableClassifier().partial_fit(X, y, classes=["a", "b", "c", "d"])
    assert_distributions(probabilities := classifier.predict_proba(X))
    assert not probabilities[:, 3].any()


@pytest.mark.parametrize("size", [1, 4])
def test_normal_curves_learned_in_batches_equal_one_fit(size):
    X, y = np.array([[0], [1], [5], [6], [1e5], [-1e5], [1e5], [-1e5]]), list("aabbaabb")
    classifier = tb.TableClassifier("naive")
    for start in range(0, len(y), size):
        classifier.partial_fit(X[start : start + size], y[start : start + size])
    np.testing.assert_allclose(
        classifier.predict_joint_log_proba(X), fit(X, y, model="naive").predict_joint_log_proba(X)
    )


@every_model
def test_unlearning_an_outlier_is_right_or_refused(setting):
    X, y = mixed()
    outlier = X[:1].assign(size=1e12), y[:1]
    classifier = fit(X, y, **setting).partial_fit(*outlier)
    before = file_bytes(classifier)
    try:
        classifier.unlearn(*outlier)
    except tb.Error:
        assert file_bytes(classifier) == before
    else:
        assert_agree(classifier, fit(X, y, **setting), X, 1e-6)


@every_model
def test_a_refused_update_changes_nothing(setting):
    X, y = mixed()
    classifier = fit(X, y, **setting)
    before = file_bytes(classifier)
    for change, rows, labels in [
        (classifier.unlearn, X[:5].assign(colour="amber"), y[:5]),
        (classifier.unlearn, X[:2], [y[0], "other"]),
        (classifier.unlearn, pd.concat([X, X[:1]]), [*y, y[0]]),
        (classifier.unlearn, X.iloc[[0] * 80], [y[0]] * 80),
        (classifier.partial_fit, X.drop(columns="age"), y),
        (classifier.partial_fit, X[:2].assign(age=[30, "forty"]), y[:2]),
        (classifier.partial_fit, X[:2], [1, 2]),
        (classifier.recalibrate, X[:2], y),
    ]:
        with pytest.raises(tb.Error):
            change(rows, labels)
        assert file_bytes(classifier) == before


@counted_models
def test_a_model_that_has_unlearned_everything_can_be_saved_and_learn_again(setting, tmp_path):
    X, y = mixed()
    fit(X, y, **setting).unlearn(X, y).save(tmp_path / "empty")
    classifier = tb.load(tmp_path / "empty")
    with pytest.raises(tb.Error):
        classifier.predict(X)
    # The class biases of the blend went with the classes.
    assert_agree(classifier.partial_fit(X, y), fit(X, y, **setting), X, 1e-9 if setting else 0.1)


def test_merging_is_refused_with_the_reason():
    X, y = mixed()
    for other, reason in [
        (fit(*mixed(seed=1)), "bins"),
        (fit(X, y, model="tan"), "model"),
        (fit(X.drop(columns="age"), y), "column"),
        (fit(X, y, columns={"age": "category"}), "number and category"),
        (tb.TextClassifier().fit(["x", "y"], ["a", "b"]), "different kinds"),
        (tb.TableClassifier(), "not fitted"),
    ]:
        with pytest.raises(tb.Error, match=reason):
            tb.merge([fit(X, y), other])


def test_learning_more_under_another_model_is_refused():
    with pytest.raises(tb.Error, match="parameters have changed"):
        fit(*mixed()).set_params(model="tan").partial_fit(*mixed())


def test_recalibrating_mends_a_model_that_has_outgrown_its_first_fit():
    classifier = fit(*mixed(15)).partial_fit(*mixed(2000, seed=1))
    counts, (X, y) = classifier.class_count_.tolist(), mixed(2000, seed=2)

    def log_loss():
        return -classifier.predict_log_proba(X)[y[:, None] == classifier.classes_].mean()

    before = log_loss()
    classifier.recalibrate(*mixed(1000, seed=3))
    assert log_loss() < before
    assert classifier.class_count_.tolist() == counts
