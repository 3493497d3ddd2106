"""Working out each column's kind, and matching columns when predicting."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tallybayes as tb
from tests.support import file_bytes, reviews
from tests.tables.support import (
    CUSTOMER_KINDS,
    assert_agree,
    assert_distributions,
    customers,
    every_model,
    fit,
    mixed,
    notices,
    records,
)

CONTAINERS = {
    "pandas objects": lambda frame: frame.astype({"colour": object, "shape": object}),
    "pandas categories": lambda frame: frame.astype({"colour": "category", "shape": "category"}),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas with an index": lambda frame: frame.set_axis(frame.index[::-1]),
    "Polars": pl.from_pandas,
    "Polars categories": lambda frame: pl.from_pandas(frame).cast({"colour": pl.Categorical}),
    "Arrow": pa.Table.from_pandas,
    "Arrow in chunks": lambda frame: pa.concat_tables(
        map(pa.Table.from_pandas, (frame[:70], frame[70:]))
    ),
    "dicts": records,
    "dicts without gaps": lambda frame: [
        {name: cell for name, cell in row.items() if cell is not None} for row in records(frame)
    ],
    "dict of lists": lambda frame: frame.to_dict("list"),
    "dict of arrays": lambda frame: {name: frame[name].to_numpy() for name in frame},
    "object array": lambda frame: frame.to_numpy(object),
    "lists": lambda frame: [list(row.values()) for row in records(frame)],
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_any_container_gives_the_same_probabilities(container):
    (X, y), (new, _) = mixed(), mixed(100, seed=1)
    reference, classifier = fit(X, y), fit(container(X), y)
    assert list(classifier.columns_.values()) == ["number", "number", "category", "category"]
    expected = reference.predict_proba(new)
    np.testing.assert_allclose(classifier.predict_proba(container(new)), expected, atol=1e-9)
    np.testing.assert_allclose(reference.predict_proba(container(new)), expected, atol=1e-9)


@pytest.mark.parametrize("container", [pl.from_pandas, pa.Table.from_pandas, records])
def test_dates_and_texts_give_the_same_file_from_any_container(container):
    X, y = customers()
    assert file_bytes(fit(container(X), y)) == file_bytes(fit(X, y))


@pytest.mark.parametrize("container", [list, iter, pd.Series, pl.Series, pa.array])
def test_labels_come_in_any_container(container):
    X, y = mixed()
    assert file_bytes(fit(X, container(y.tolist()))) == file_bytes(fit(X, y))


def test_the_layout_and_type_of_an_array_do_not_matter():
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=200)
    X = generator.poisson(5 + 2 * y[:, None], (200, 3))
    expected = file_bytes(fit(X.astype(float), y))
    for same in (X, X.astype("u1"), X.astype("f4"), np.asfortranarray(X), X.repeat(2, 1)[:, ::2]):
        assert file_bytes(fit(same, y)) == expected


def test_each_kind_is_recognised_and_the_identifier_gets_a_notice(caplog):
    X, y = customers()
    classifier = fit(X, y)
    assert classifier.columns_ == CUSTOMER_KINDS
    assert classifier.feature_names_in_.tolist() == list(X)
    assert classifier.n_features_in_ == 9
    assert classifier.class_count_.tolist() == [(y == "no").sum(), (y == "yes").sum()]
    (notice,) = notices(caplog)
    assert "'id'" in notice


def test_a_numeric_type_is_a_number_however_few_its_values():
    table = {"doors": [2, 4] * 20, "used": [True, True, False, False] * 10}
    assert fit(table, list("ab") * 20).columns_ == {"doors": "number", "used": "category"}


def test_kinds_are_overridden_by_name_or_position():
    X, y = mixed()
    named = fit(X, y, columns={"age": "category", "shape": "ignore", "colour": "text"})
    assert list(named.columns_.values()) == ["number", "category", "text", "ignore"]
    placed = fit(X.to_numpy(object), y, columns={1: "category", 3: "ignore", 2: "text"})
    np.testing.assert_allclose(placed.predict_proba(X.to_numpy(object)), named.predict_proba(X))


def test_an_ignored_column_has_no_effect_and_may_be_absent():
    X, y = mixed()
    rest = X.drop(columns="size")
    assert_agree(fit(X, y, columns={"size": "ignore"}), fit(rest, y), rest)


@pytest.mark.parametrize(
    "identifiers", [[f"row-{row:03}" for row in range(300)], list(range(1, 301))]
)
def test_an_identifier_is_left_out_even_if_the_rows_are_sorted_by_label(identifiers, caplog):
    X, y = mixed()
    X, y = X.iloc[y.argsort()], np.sort(y)
    classifier = fit(X.assign(customer_id=identifiers), y)
    assert classifier.columns_["customer_id"] == "ignore"
    assert any("customer_id" in notice for notice in notices(caplog))
    assert_agree(classifier, fit(X, y), X)


def test_measurements_that_all_differ_are_no_identifier():
    generator = np.random.default_rng(0)
    table = {"weight": generator.normal(size=200), "income": generator.choice(10**6, 200, False)}
    assert set(fit(table, table["weight"] > 0).columns_.values()) == {"number"}


def test_a_column_that_copies_the_label_is_kept_with_a_warning(caplog):
    X, y = mixed()
    classifier = fit(X.assign(outcome=np.char.upper(y)), y)
    assert classifier.columns_["outcome"] == "category"
    (notice,) = notices(caplog)
    assert "outcome" in notice


@every_model
@pytest.mark.parametrize("cell", [3, "same", None, np.nan])
def test_a_constant_or_empty_column_changes_little(setting, cell):
    (X, y), (new, _) = mixed(), mixed(seed=1)
    probabilities = fit(X.assign(dull=cell), y, **setting).predict_proba(new.assign(dull=cell))
    assert_distributions(probabilities)
    assert np.abs(probabilities - fit(X, y, **setting).predict_proba(new)).mean() < 0.03


@every_model
def test_a_column_that_was_empty_may_hold_anything_later(setting):
    X, y = mixed()
    classifier = fit(X.assign(later=None), y, **setting)
    for cell in (7.5, "word"):
        assert classifier.score(X.assign(later=cell), y) > 0.7


@pytest.mark.parametrize(
    "written",
    [
        lambda day: day,
        date.isoformat,
        lambda day: datetime(day.year, day.month, day.day, 9, 30),
        lambda day: f"{day}T09:30:00",
        np.datetime64,
        lambda day: pd.Timestamp(day, tz="Asia/Shanghai"),
    ],
    ids=["date", "ISO date", "datetime", "ISO time", "NumPy", "zoned"],
)
def test_dates_are_ordered_so_that_new_ones_are_understood(written):
    def table(days):
        return {"when": [written(date(2024, 1, 1) + timedelta(day)) for day in days]}

    days = range(0, 400, 2)
    classifier = fit(table(days), ["early" if day < 200 else "late" for day in days])
    assert classifier.columns_ == {"when": "date"}
    assert classifier.predict(table([-50, 51, 351, 900])).tolist() == ["early"] * 2 + ["late"] * 2
    assert_distributions(classifier.predict_proba({"when": [None]}))


def test_a_date_is_the_same_in_any_unit_and_as_a_string():
    X, y = customers()
    classifier, joined = fit(X, y), X["joined"]
    for same in (joined.dt.as_unit("ns"), joined.dt.as_unit("s"), joined.dt.date, joined.map(str)):
        assert (
            classifier.predict_proba(X.assign(joined=same)) == classifier.predict_proba(X)
        ).all()


@every_model
def test_a_text_column_is_read_as_words(setting):
    (texts, labels), (new, answers) = reviews(), reviews("test")
    table = {"review": texts, "stars": [row % 3 for row in range(len(texts))]}
    classifier = fit(table, labels, columns={"review": "text"}, **setting)
    assert classifier.score({"review": new, "stars": [1] * len(new)}, answers) > 0.9
    assert not any("review" in parents for parents in classifier.parents_.values())


def test_words_that_other_readers_take_for_gaps_or_numbers_are_categories():
    table = {"region": ["NA", "None", None, "EU"] * 10, "postcode": ["01234", "1234"] * 20}
    labels = list("abcd") * 10
    for name, expected in {"region": labels, "postcode": list("ab") * 20}.items():
        classifier = fit({name: table[name]}, expected)
        assert classifier.columns_ == {name: "category"}
        assert classifier.predict(table).tolist() == expected


def test_a_category_is_the_same_when_a_gap_turns_its_integers_into_floats():
    classifier = fit({"zip": [10, 20] * 20}, list("ab") * 20, columns={"zip": "category"})
    assert classifier.predict(pd.DataFrame({"zip": [20, 10, None]})).tolist()[:2] == ["b", "a"]


@every_model
def test_columns_are_matched_by_name(setting):
    X, y = mixed()
    classifier = fit(X, y, **setting)
    shuffled = X.assign(extra="x", label=y)[["extra", "shape", "age", "label", "colour", "size"]]
    assert (classifier.predict_proba(shuffled) == classifier.predict_proba(X)).all()


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, lambda X: X.to_dict("list")])
def test_an_absent_column_is_named(container):
    X, y = mixed()
    with pytest.raises(tb.Error, match="colour"):
        fit(X, y).predict(container(X.drop(columns="colour")))


def test_a_key_that_no_dict_has_is_a_missing_cell():
    classifier = fit(*mixed())
    row = {"size": 1.0, "age": 30, "shape": "flat"}
    expected = classifier.predict_proba([row | {"colour": None}])
    assert (classifier.predict_proba([row]) == expected).all()


def test_a_word_among_numbers_is_refused_with_its_place():
    X, y = mixed()
    rows = records(X[:20])
    rows[16]["age"] = "forty"
    with pytest.raises(tb.Error, match=r"\b1[67]\b") as raised:
        fit(X, y).predict(rows)
    assert "age" in str(raised.value)


def test_words_in_a_column_declared_to_hold_numbers_are_gaps_with_a_warning(caplog):
    X, y = mixed()
    worded = X.assign(size=X["size"].astype(object).where(X["size"].notna(), "pending"))
    assert_agree(fit(worded, y, columns={"size": "number"}), fit(X, y), X)
    (notice,) = notices(caplog)
    assert "size" in notice
    assert "pending" in notice


def test_numbers_and_missing_marks_may_be_written_as_strings():
    classifier = fit(*mixed())

    def probabilities(*sizes):
        return classifier.predict_proba([{"size": size, "age": 30} for size in sizes])

    assert (probabilities("1.5", "NA", "?", "") == probabilities(1.5, None, np.nan, pd.NA)).all()
