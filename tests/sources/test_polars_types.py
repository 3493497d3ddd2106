"""Names and types of columns that Polars treats in a way of its own."""

import csv
import io
from decimal import Decimal

import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tallybayes as tb
from tests.support import file_bytes, invoke, reviews

TEXTS, LABELS = reviews()


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tb.TextClassifier().fit(TEXTS, LABELS).save("model")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pl.Series([[1, 2], None]), ["[1, 2]", ""]),
        (pl.Series([["a"], ["b"]], dtype=pl.Array(pl.String, 1)), ["['a']", "['b']"]),
        (pl.Series([0, 3_000_000]).cast(pl.Date), ["1970-01-01", "+10183-09-21"]),
        (pl.Series([0, None]).cast(pl.Date), ["1970-01-01", ""]),
        (
            pl.Series([None, 2**48]).cast(pl.Datetime("ms")),
            ["", "+10889-08-02 05:31:50.656"],
        ),
    ],
    ids=["list", "array", "far date", "date", "far time"],
)
def test_predictions_repeat_the_cells_of_any_type(cells, expected):
    pl.DataFrame({"other": cells, "text": TEXTS[:2]}).write_parquet("data")
    _, *rows = csv.reader(io.StringIO(invoke("predict", "model", "data").stdout))
    assert [row[0].removeprefix("'") for row in rows] == expected
    invoke("predict", "model", "data", "-o", "out.xlsx")
    sheet = fastexcel.read_excel("out.xlsx").load_sheet(0, dtypes="string").to_polars()
    assert sheet["other"].fill_null("").to_list() == expected


def test_columns_are_found_beside_a_date_that_python_cannot_hold():
    until = pl.Series([3_000_000 + row for row in range(len(TEXTS))]).cast(pl.Date)
    pl.DataFrame({"mood": LABELS, "text": TEXTS, "until": until}).write_parquet("data")
    assert tb.read("data") == (TEXTS, LABELS)


@pytest.mark.parametrize("name", ["*", "^price$"])
def test_a_name_is_never_a_pattern(name):
    columns = {name: TEXTS, "label": LABELS}
    (frame := pl.DataFrame(columns)).write_parquet("data")
    assert tb.read("data", text=name) == (TEXTS, LABELS)
    assert tb.read("data", table=True).X.columns == [name]
    assert invoke("predict", "model", "data", "--text", name).stdout.startswith(name)
    fitted = [tb.TableClassifier("naive").fit(rows, "label") for rows in (frame, columns)]
    assert file_bytes(fitted[0]) == file_bytes(fitted[1])


@pytest.mark.parametrize(
    "table",
    [
        pa.table([[1], [2]], names=["a", "a"]),
        pa.table({"a": pa.array([Decimal(1)], pa.decimal256(50, 2))}),
    ],
    ids=["one name twice", "long decimals"],
)
def test_an_arrow_table_that_polars_refuses_is_bad_input(table):
    with pytest.raises(tb.Error, match="cannot read this Arrow table"):
        tb.TableClassifier().fit(table, ["x"])


def test_a_sound_file_that_polars_refuses_is_not_simply_called_damaged():
    pq.write_table(pa.table({"a": pa.array([Decimal(1)], pa.decimal256(50, 2))}), "data")
    with pytest.raises(tb.Error, match="a column that Polars cannot read"):
        tb.read("data")


def test_a_parquet_file_without_columns_is_empty():
    pl.DataFrame().write_parquet("data")
    with pytest.raises(tb.Error, match="the file is empty"):
        tb.read("data")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a, a,label\n1,2,x\n", "2 columns called 'a'"),
        ('{"a": "\\ud800", "label": "x"}\n', "'a' holds a lone surrogate"),
    ],
)
def test_read_names_what_a_frame_cannot_hold(tmp_path, content, message):
    (tmp_path / "data").write_text(content)
    with pytest.raises(tb.Error, match=message):
        tb.read("data", table=True)
