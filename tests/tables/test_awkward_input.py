"""Tables on which other tools fail, or answer wrongly."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import tallybayes as tb
from tests.support import file_bytes
from tests.tables.support import (
    assert_agree,
    assert_distributions,
    customers,
    every_model,
    fit,
    mixed,
)


@every_model
@pytest.mark.parametrize("cell", [3, "same", None])
def test_a_constant_column_alone_gives_the_likelier_class(setting, cell):
    probabilities = fit([[cell]] * 3, list("abb"), **setting).predict_proba([[cell]])
    assert probabilities[0] == pytest.approx([1 / 3, 2 / 3], abs=0.1)


@every_model
def test_a_class_that_is_always_at_one_value_is_found_there(setting):
    values = [1.0] * 30 + np.random.default_rng(0).normal(1, 3, 30).tolist()
    classifier = fit({"x": values}, ["fixed"] * 30 + ["loose"] * 30, **setting)
    assert classifier.predict({"x": [1, 6]}).tolist() == ["fixed", "loose"]


@every_model
def test_a_class_of_one_row_harms_no_other(setting):
    (X, y), (new, answers) = mixed(), mixed(seed=1)
    classifier = fit(X, ["rare", *y[1:].tolist()], **setting)
    assert classifier.classes_.tolist() == ["a", "b", "c", "rare"]
    assert_distributions(classifier.predict_proba(X))
    assert classifier.score(new, answers) > fit(X, y, **setting).score(new, answers) - 0.04


@every_model
@pytest.mark.parametrize("rows", [1, 40])
def test_a_single_class_is_certain(setting, rows):
    X, _ = mixed()
    classifier = fit(X[:rows], ["only"] * rows, **setting)
    assert classifier.predict_proba(X).tolist() == [[1.0]] * len(X)


@every_model
@pytest.mark.parametrize("unit", [1e6, 1e-6])
def test_a_columns_unit_does_not_matter(setting, unit):
    X, y = mixed()
    scaled = X.assign(size=X["size"] * unit)
    np.testing.assert_allclose(
        fit(scaled, y, **setting).predict_proba(scaled),
        fit(X, y, **setting).predict_proba(X),
        atol=1e-3,
    )


@every_model
def test_a_large_offset_loses_no_precision(setting):
    X, y = mixed()
    shifted = X.assign(age=X["age"] + 10**12)
    np.testing.assert_allclose(
        fit(shifted, y, **setting).predict_proba(shifted),
        fit(X, y, **setting).predict_proba(X),
        atol=1e-3,
    )


def test_many_float32_values_far_from_zero_keep_their_variance():
    values = np.random.default_rng(0).normal(1000, 1, (400_000, 1)).astype(np.float32)
    classifier = fit(values, np.zeros(len(values), int), model="naive")
    peak = np.exp(classifier.predict_joint_log_proba([[1000]])[0, 0])
    assert 1 / (2 * np.pi * peak**2) == pytest.approx(1, abs=0.01)


@every_model
@pytest.mark.parametrize("extreme", [np.inf, 1e300])
def test_infinite_and_huge_numbers_are_learned_and_classified(setting, extreme):
    X, y = mixed()
    wild = X.copy()
    wild.loc[[3, 4], "size"] = [extreme, -extreme]
    for classifier in (fit(wild, y, **setting), fit(X, y, **setting)):
        assert_distributions(classifier.predict_proba(wild))
        assert classifier.score(wild, y) > 0.6


@every_model
def test_an_unseen_category_is_no_evidence(setting):
    table, labels = {"kind": [0] * 20 + [1] * 60}, ["a"] * 20 + ["b"] * 60
    classifier = fit(table, labels, columns={"kind": "category"}, **setting)
    assert classifier.predict({"kind": [0, 1, 2]}).tolist() == ["a", "b", "b"]
    explanation = classifier.explain({"kind": 2})
    assert explanation.score == pytest.approx(explanation.baseline)


def test_the_naive_model_skips_an_unseen_category_as_if_its_column_were_not_there():
    X, y = mixed()
    without = fit(X.drop(columns="shape"), y, model="naive")
    assert_agree(fit(X, y, model="naive"), without, X.assign(shape="square"))


@every_model
def test_fractions_are_distinct_categories(setting):
    classifier = fit([[0.1], [0.9]] * 20, list("ab") * 20, columns={0: "category"}, **setting)
    assert classifier.predict([[0.1], [0.9]]).tolist() == ["a", "b"]


def test_no_smoothing_gives_zeros_and_never_nan():
    kinds = {0: "category", 1: "category"}
    classifier = fit(np.eye(2), [0, 1], model="naive", alpha=0, columns=kinds)
    assert classifier.predict_proba([[0, 1]]).tolist() == [[0, 1]]
    assert_distributions(classifier.predict_proba([[1, 1], [0, 0]]))


@every_model
def test_a_row_of_gaps_is_classified_even_if_there_were_none_before(setting):
    X, y = customers()
    whole = X.notna().all(axis=1)
    for classifier in (fit(X, y, **setting), fit(X[whole], y[whole], **setting)):
        assert_distributions(classifier.predict_proba([dict.fromkeys(X)]))


@pytest.mark.parametrize("cell", [2.5, "word"])
def test_a_gap_is_evidence(cell):
    table = {"x": [cell, None] * 50, "noise": np.random.default_rng(0).normal(size=100)}
    assert fit(table, list("ab") * 50).score(table, list("ab") * 50) == 1


@pytest.mark.parametrize("labels", [(-7, 40), ("a b", " c"), (False, True), ("否", "是")])
def test_labels_come_back_as_given(labels):
    predicted = fit({"x": [0, 9] * 20}, labels * 20).predict({"x": [0, 9]}).tolist()
    assert [(label, type(label)) for label in predicted] == [(one, type(one)) for one in labels]


def test_any_string_is_a_category_or_a_column_name(tmp_path):
    values = ["a\0b", "a\0c", "\ud800", "x" * 100_000, "好"]
    table, labels = {"名 = \n": values * 20}, list(range(5)) * 20
    fit(table, labels, columns={"名 = \n": "category"}).save(tmp_path / "model")
    assert tb.load(tmp_path / "model").predict(table).tolist() == labels


@every_model
def test_800_columns_do_not_underflow(setting):
    generator = np.random.default_rng(0)
    y = np.arange(120) % 2
    X = generator.normal(y[:, None], size=(120, 800))
    classifier = fit(X[:80], y[:80], **setting)
    assert_distributions(classifier.predict_proba(X))
    assert np.isfinite(classifier.predict_log_proba(X)).all()
    assert classifier.score(X[80:], y[80:]) > 0.9


def test_many_weak_columns_and_few_rows_are_not_overfitted():
    shortfalls = []
    for seed in range(4):
        y = np.arange(2200) % 2
        X = np.random.default_rng(seed).normal(0.22 * y[:, None], size=(2200, 100))
        ours, theirs = (
            classifier.fit(X[:200], y[:200]).score(X[200:], y[200:])
            for classifier in (tb.TableClassifier(), GaussianNB())
        )
        shortfalls.append(theirs - ours)
    assert np.mean(shortfalls) < 0.03


@every_model
@pytest.mark.parametrize("values", [(0, 1), ("off", "on")])
def test_few_distinct_rows_with_many_copies_give_their_frequencies(setting, values):
    copies = [4000, 1000, 1000, 4000]
    table, labels = {"x": np.repeat(values * 2, copies)}, np.repeat(list("aabb"), copies)
    probabilities = fit(table, labels, **setting).predict_proba({"x": values})
    # A normal curve is a poor fit to two values.
    assert probabilities[:, 0] == pytest.approx([0.8, 0.2], abs=0.08 if setting else 0.02)


def test_copies_of_rows_do_not_make_the_model_overconfident():
    (X, y), (new, answers) = mixed(), mixed(2000, seed=1)

    def log_loss(classifier):
        return -classifier.predict_log_proba(new)[answers[:, None] == classifier.classes_].mean()

    assert log_loss(fit(pd.concat([X] * 3), np.tile(y, 3))) < log_loss(fit(X, y)) + 0.05


def test_copies_of_noise_are_not_taken_for_signal():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(300, 8)), generator.integers(2, size=300)
    new = generator.normal(size=(500, 8))
    once, thrice = (
        fit(np.tile(X, (copies, 1)), np.tile(y, copies)).predict_proba(new).max(axis=1).mean()
        for copies in (1, 3)
    )
    assert once < 0.65
    assert thrice < once + 0.1


@every_model
def test_columns_that_copy_each_other_are_harmless(setting):
    X, y = mixed()
    X = X.assign(months=X["age"] * 12, form=X["shape"])
    classifier = fit(X, y, **setting)
    assert_distributions(classifier.predict_proba(X))
    assert classifier.score(X, y) > 0.7


@pytest.mark.parametrize(
    "arguments",
    [
        ([[1], [2]], ["a"]),
        ([[1], [2]], None),
        ([[1], [2]], [1, "1"]),
        ([[1], [2]], ["a", None]),
        ([[1, 2], [3]], ["a", "b"]),
        ({"x": [1, 2], "y": [3]}, ["a", "b"]),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]), ["a", "b"]),
        ([], []),
        (np.empty((2, 0)), ["a", "b"]),
        (np.zeros((2, 2, 2)), ["a", "b"]),
        (np.zeros(2), ["a", "b"]),
        (np.array([[1j], [2j]]), ["a", "b"]),
        ("table.csv", ["a"]),
        (None, ["a"]),
        ([[1], [2]], ["a", "b"], [1]),
        ([[1], [2]], ["a", "b"], [1, -1]),
        ([[1], [2]], ["a", "b"], [1, np.nan]),
        ([[1], [2]], ["a", "b"], [0, 0]),
    ],
)
def test_bad_data_is_refused_and_leaves_the_model_as_it_was(arguments):
    classifier = fit(*mixed(60))
    before = file_bytes(classifier)
    with pytest.raises(tb.Error):
        classifier.fit(*arguments)
    assert file_bytes(classifier) == before


def test_a_damaged_file_is_named(tmp_path):
    whole, path = file_bytes(fit(*mixed())), tmp_path / "broken.tally"
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (whole[:middle], whole[:-1], flipped):
        path.write_bytes(damaged)
        with pytest.raises(tb.Error, match=r"broken\.tally.*damaged"):
            tb.load(path)
