from datetime import date

import numpy as np
import polars as pl
import pytest

import tallybayes as tb
from tests.tables.support import CUSTOMER_KINDS, customers, every_model, fit, mixed, records


def column_of(term):
    return term.feature.split()[0]


@every_model
@pytest.mark.parametrize("data", [customers, mixed])
def test_the_terms_add_up_to_the_log_odds_of_the_prediction(setting, data):
    X, y = data()
    classifier = fit(X, y, **setting)
    rows = [*records(X[:15]), dict.fromkeys(X), {"plan": "gold", "colour": "amber", "age": 500}]
    for row, logs in zip(rows, classifier.predict_log_proba(rows), strict=True):
        explanation = classifier.explain(row)
        second, first = logs.argsort()[-2:]
        assert [explanation.label, explanation.rival] == list(classifier.classes_[[first, second]])
        assert explanation.probability == pytest.approx(np.exp(logs[first]))
        assert explanation.score == pytest.approx(logs[first] - logs[second], abs=1e-6)
        weights = [term.weight for term in explanation.terms]
        assert explanation.baseline + sum(weights) == pytest.approx(explanation.score, abs=1e-6)
        assert weights == sorted(weights, key=abs, reverse=True)


@every_model
def test_each_column_in_use_has_one_term_that_shows_its_cell(setting):
    X, y = customers()
    row = records(X)[0] | {"age": 39, "plan": "plus", "region": None}
    row["joined"] = date(2021, 6, 14)
    terms = fit(X, y, **setting).explain(row).terms
    assert sorted(map(column_of, terms)) == sorted(CUSTOMER_KINDS.keys() - {"id"})
    assert {"age = 39", "plan = plus", "joined = 2021-06-14"} <= {term.feature for term in terms}


def test_a_row_comes_in_any_form():
    X, y = mixed()
    classifier, row = fit(X, y), records(X)[0]
    expected = classifier.explain(row)
    for same in (X.iloc[0], X[:1], pl.from_pandas(X[:1]), list(row.values())):
        assert classifier.explain(same) == expected


def test_only_one_row_is_explained():
    X, y = mixed()
    classifier = fit(X, y)
    for bad in (X[:2], X[:0], "a text", [1, 2]):
        with pytest.raises(tb.Error):
            classifier.explain(bad)


@every_model
def test_the_column_that_decides_is_the_heaviest(setting):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=1000)
    table = {
        "noise": generator.normal(size=1000),
        "signal": generator.normal(3 * y),
        "coin": generator.choice(["heads", "tails"], 1000),
    }
    explanation = fit(table, y, **setting).explain({"noise": 0.1, "signal": 3.5, "coin": "heads"})
    heaviest = explanation.terms[0]
    assert (explanation.label, heaviest.feature) == (1, "signal = 3.5")
    assert heaviest.weight > 0


def test_a_naive_term_is_the_log_ratio_of_its_conditionals():
    wears, pupils = ["trousers", "skirt"] * 2, ["boy", "boy", "girl", "girl"]
    school = fit({"wears": wears}, pupils, [80, 3, 60, 90], model="naive", alpha=0)
    explanation = school.explain({"wears": "skirt"})
    assert explanation.baseline == pytest.approx(np.log(150 / 83))
    assert explanation.terms == [("wears = skirt", pytest.approx(np.log(90 / 150 / (3 / 83))))]


@every_model
def test_top_features_speak_for_their_class_strongest_first(setting):
    X, y = mixed(1000)
    classifier = fit(X[["colour", "shape"]], y, **setting)
    terms = classifier.top_features("b", 2)
    assert {term.feature for term in terms} == {"colour = green", "shape = flat"}
    assert terms[0].weight >= terms[1].weight > 0
    with pytest.raises(tb.Error, match="no class"):
        classifier.top_features("z")


@every_model
def test_top_features_name_a_number_column_too(setting):
    ages = np.random.default_rng(0).integers(18, 64, 600)
    table = {"age": ages, "coin": ["heads", "tails"] * 300}
    (term,) = fit(table, np.where(ages > 40, "old", "young"), **setting).top_features("old", 1)
    assert "age" in term.feature
