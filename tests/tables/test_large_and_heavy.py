"""Tables that are sampled, wide or heavily weighted, and cells that change their type."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss

import tallybayes as tb
from tests.support import FIXTURES, ROOT, file_bytes


def shifted(rows, columns, telling):
    random = np.random.default_rng(0)
    y, X = random.integers(0, 2, rows), random.normal(size=(rows, columns))
    X[:, :telling] += 0.7 * y[:, None]
    return X, y


def test_a_sample_of_distinct_rows_does_not_make_columns_look_like_identifiers():
    u = np.random.default_rng(0).integers(0, 80, 60_000)
    X = {"city": [f"c{i}" for i in u], "age": u}
    clf = tb.TableClassifier().fit(X, u % 2)
    assert clf.columns_ == {"city": "category", "age": "number"}
    assert clf.score(X, u % 2) == 1


def test_a_row_counter_and_a_stray_word_are_found_beyond_the_sample(caplog):
    X, y = shifted(400_000, 1, 1)
    cells = X[:, 0].round(3).astype(str).astype(object)
    cells[:3] = "unknown", "unsure", "void"
    table = {"n": np.arange(len(y)), "x": cells}
    clf = tb.TableClassifier().fit(table, y)
    assert clf.columns_ == {"n": "ignore", "x": "number"}
    assert "will count as missing" in caplog.text
    assert clf.unlearn({"x": cells[:3]}, y[:3]).class_count_.sum() == len(y) - 3


def test_a_wide_table_of_few_rows_is_not_confidently_wrong():
    X, y = shifted(1072, 300, 10)
    clf = tb.TableClassifier().fit(X[:72], y[:72])
    assert log_loss(y[72:], clf.predict_proba(X[72:])) < 1


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("weight", [100, 1000])
def test_heavy_rows_do_not_vouch_for_themselves(weight, columns):
    X, y = shifted(3500, columns, 3)
    plain, heavy = (
        log_loss(y[500:], tb.TableClassifier().fit(X[:500], y[:500], w).predict_proba(X[500:]))
        for w in (None, np.full(500, weight))
    )
    assert heavy < plain + 0.02


def test_a_row_is_read_the_same_in_any_company():
    dates = [f"{day}/{month}/2020" for month in (2, 11) for day in range(1, 29)]
    clf = tb.TableClassifier().fit({"x": dates}, [0] * 28 + [1] * 28)
    assert clf.predict({"x": ["11/2/2020", "2/25/2020"]}).tolist() == [0, 0]


DAYS = [datetime.timedelta(days=1), datetime.timedelta(days=9)]
DATES = [datetime.date(2020, 1, 31), datetime.date(2021, 1, 31)]


@pytest.mark.parametrize(
    ("learned", "asked"),
    [
        ([False, True], [0, 1]),
        ([0, 1], [False, True]),
        (["01234", "05678"], [1234, 5678]),
        (pd.Series(DAYS), DAYS),
        (pd.Series(DAYS, dtype="duration[us][pyarrow]"), DAYS),
        (pd.Series(DATES, dtype="date32[pyarrow]"), ["1/31/20", "31-Jan-2021"]),
        (pd.to_datetime(pd.Series(DATES), utc=True), ["January 31, 2020", "2021-02"]),
        (pl.Series([1, 9], dtype=pl.UInt128), [1, 9]),
        (["-$12.50", "$1,200.00"], [-12.5, 1200]),
    ],
)
def test_a_cell_means_the_same_in_another_type(learned, asked):
    clf = tb.TableClassifier().fit({"x": learned}, ["a", "b"], [20, 20])
    assert clf.predict({"x": asked}).tolist() == ["a", "b"]


def test_dates_and_numbers_are_not_taken_for_each_other():
    with pytest.raises(tb.Error, match="'x' should hold dates"):
        tb.TableClassifier().fit({"x": DATES}, [0, 1]).predict({"x": [20200131]})


def test_recalibrating_needs_more_than_one_class():
    X, y = shifted(200, 2, 2)
    with pytest.raises(tb.Error, match="more than one class"):
        tb.TableClassifier().fit(X, y).recalibrate(X[y == 1], y[y == 1])


@pytest.mark.parametrize("name", ["table-1", "table-naive-1"])
def test_files_of_every_released_format_still_open(name):
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    rows = pl.read_csv(ROOT / "examples/customers/test.csv").head(len(expected))
    assert tb.load(FIXTURES / f"{name}.tally").predict_proba(rows) == pytest.approx(
        np.array(expected), abs=1e-5
    )


def test_a_rare_spelling_of_a_category_is_that_category():
    clean, y = ["north", "south", "Aa", "AA"] * 30, [0, 1, 0, 1] * 30
    typed = ["NORTH", "ｓｏｕｔｈ", *clean[2:]]
    expected, found = (tb.TableClassifier().fit({"x": cells}, y) for cells in (clean, typed))
    assert file_bytes(found) == file_bytes(expected)
    assert found.predict({"x": ["Aa", "AA"]}).tolist() == [0, 1]
