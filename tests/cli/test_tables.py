"""The commands, on tables."""

import csv
import io
import json
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tallybayes as tb
from tests.support import REVIEWS, invoke, refusal
from tests.tables.support import CUSTOMER_KINDS, CUSTOMERS, assert_agree, customers, fit

TRAIN, TEST = CUSTOMERS / "train.csv", CUSTOMERS / "test.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model():
    train(TRAIN)
    return Path("model")


def train(data, *options, output="model", label="churned"):
    invoke("train", data, "--label", label, "-o", output, *options)
    return tb.load(output)


def write(name, rows, encoding="utf-8", delimiter=","):
    with open(name, "w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return name


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def read(path):
    return rows_of(path.read_text("utf-8"))


def predictions(*arguments):
    output = invoke("predict", *arguments, "--format", "jsonl").stdout
    return [json.loads(line) for line in output.splitlines()]


def test_the_example_is_what_its_generator_writes(tmp_path):
    runpy.run_path(str(CUSTOMERS / "generate.py"))["write"](tmp_path)
    assert [read(tmp_path / path.name) for path in (TRAIN, TEST)] == [read(TRAIN), read(TEST)]


def test_train_says_that_it_saw_a_table_and_of_what_kinds():
    result = invoke("train", TRAIN, "--label", "churned", "-o", "model")
    assert result.stdout == ""
    for word in ("table", "number", "category", "date", "text", "'id'"):
        assert word in result.stderr
    assert tb.load("model").columns_ == CUSTOMER_KINDS


def test_a_text_column_makes_a_corpus_unless_a_table_is_asked_for():
    header, *rows = read(REVIEWS / "train.csv")
    data = write("data.csv", [[*header, "stars"], *([*row, len(row[1]) % 5] for row in rows)])
    assert "text" in invoke("train", data, "-o", "model").stderr
    assert isinstance(tb.load("model"), tb.TextClassifier)
    for options in (["--table"], ["--model", "tan"], ["--column", "stars=category"]):
        assert list(train(data, *options, label="label").columns_) == ["text", "stars"]
    assert isinstance(train(TRAIN, "--text", "note"), tb.TextClassifier)


@pytest.mark.parametrize("name", ["auto", "naive", "aode", "tan", "kdb"])
def test_a_file_gives_the_model_and_the_predictions_of_a_frame(name):
    X, _ = customers("test")
    expected = fit(*customers(), model=name)
    assert_agree(train(TRAIN, "--model", name), expected, X)
    found = [list(row["probabilities"].values()) for row in predictions("model", TEST)]
    np.testing.assert_allclose(found, expected.predict_proba(X), atol=1e-9)


def test_parquet_and_json_lines_give_the_same_model(model):
    frame = pl.read_csv(TRAIN, try_parse_dates=True)
    frame.write_parquet("data.parquet")
    frame.write_ndjson("data.jsonl")
    for data in ("data.parquet", "data.jsonl"):
        assert_agree(train(data, output="other"), tb.load(model), customers("test")[0])


def test_train_passes_on_its_settings():
    options = ["--model=naive", "--numeric=gaussian", "--ddof=0", "--alpha=0.5", "--prior-alpha=2"]
    trained = train(TRAIN, *options, "--column", "support_calls=category", "--column=note=ignore")
    kinds = {"support_calls": "category", "note": "ignore"}
    expected = fit(*customers(), model="naive", ddof=0, alpha=0.5, prior_alpha=2, columns=kinds)
    assert trained.columns_ == CUSTOMER_KINDS | kinds
    assert_agree(trained, expected, customers("test")[0])


def test_li_hangs_example():
    labels = [-1, -1, 1, 1, -1, -1, -1, 1, 1, 1, 1, 1, 1, 1, -1]
    rows = zip("111112222233333", "SMMSSSMMLLLMMLL", labels, strict=True)
    data = write("data.csv", [["X1", "X2", "Y"], *rows])
    train(data, "--model", "naive", "--alpha", 0, "--column", "X1=category", label="Y")
    (row,) = predictions("model", "--input", '{"X1": 2, "X2": "S"}')
    assert row["probabilities"] == pytest.approx({"-1": 0.75, "1": 0.25})


def test_predict_adds_two_columns_to_the_input_as_it_was_typed(model):
    header, *rows = rows_of(invoke("predict", model, TEST).stdout)
    assert header[-2:] == ["predicted", "probability"]
    assert [row[:-2] for row in (header, *rows)] == read(TEST)
    assert [row[-2] for row in rows] == tb.load(model).predict(customers("test")[0]).tolist()


def test_columns_are_matched_by_name_and_the_unused_may_be_absent(model):
    header, *rows = ([*row[-2:0:-1], "extra"] for row in read(TEST))
    data = write("data.csv", [[f" {name.upper()}" for name in header], *rows])
    assert predictions(model, data) == predictions(model, TEST)


def test_evaluate_agrees_with_the_library(model):
    figures = json.loads(invoke("evaluate", model, TEST, "--json").stdout)
    assert figures["rows"] == 150
    assert figures["accuracy"] == pytest.approx(tb.load(model).score(*customers("test")))


def test_a_row_is_given_as_json_or_by_its_number(model):
    header, first, *_ = read(TEST)
    row = json.dumps(dict(zip(header, first, strict=True)))
    assert predictions(model, "--input", row) == predictions(model, TEST)[:1]
    output = invoke("explain", model, TEST, "--row", 1).stdout
    assert output == invoke("explain", model, "--input", row).stdout
    assert f"plan = {first[2]}" in output
    parts = json.loads(invoke("explain", model, "--input", row, "--json").stdout)
    weights = [term["weight"] for term in parts["terms"]]
    assert len(weights) == 8
    assert parts["baseline"] + sum(weights) == pytest.approx(parts["score"])


def test_inspect_shows_columns_conditionals_and_dependencies():
    rows = [["trousers", "boy"]] * 3 + [["skirt", "boy"]] + [["skirt", "girl"]] * 4
    train(write("data.csv", [["wears", "sex"], *rows]), "--model=naive", "--alpha=0", label="sex")
    assert "0.75" in invoke("inspect", "model", "--json").stdout
    output = invoke("inspect", "model").stdout
    assert all(word in output for word in ("wears", "category", "trousers", "girl", "75"))

    parents = train(TRAIN, "--model", "tan").parents_
    assert json.loads(invoke("inspect", "model", "--json").stdout)["kind"] == "table"
    lines = invoke("inspect", "model").stdout.splitlines()
    links = [(child, parent) for child in parents for parent in parents[child]]
    assert links
    assert all(any(child in line and parent in line for line in lines) for child, parent in links)


def test_learn_merge_and_unlearn_agree(model):
    before = model.read_bytes()
    invoke("train", TEST, "--like", model, "-o", "part")
    assert tb.load("part").class_count_.sum() == 150
    invoke("merge", "part", model, "-o", "merged")
    invoke("learn", model, TEST)
    assert model.read_bytes() == Path("merged").read_bytes() != before
    invoke("unlearn", model, TEST)
    assert model.read_bytes() == before


def test_several_files_train_one_model(model):
    header, *rows = read(TRAIN)
    first = write("first.csv", [header, *rows[250:]])
    second = write("second.csv", [row[::-1] for row in (header, *rows[:250])])
    train(first, second, output="both")
    assert Path("both").read_bytes() == model.read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_spreadsheets_export_reads_as_the_clean_file(model, encoding):
    header, *rows = read(TRAIN)
    for row in rows:
        row[5] = row[5].replace(".", ",")
    lines = [["客户名单，每月更新一次"], [], header, *rows[:9], [""] * len(header), *rows[9:]]
    data = write("export.csv", lines, encoding, delimiter=";")
    assert_agree(train(data, output="other"), tb.load(model), customers("test")[0])
    assert predictions(model, data) == predictions(model, TRAIN)


@pytest.mark.parametrize("mark", ["NA", "?"])
def test_a_missing_mark_among_numbers_is_a_gap(model, mark):
    rows = [[row[0], row[1] or mark, *row[2:]] for row in read(TRAIN)]
    train(write("marked.csv", rows), output="marked")
    assert Path("marked").read_bytes() == model.read_bytes()


@pytest.mark.parametrize("values", [["NA", "None", "", "EU"], ["01234", "1234", "00501", "90210"]])
def test_categories_stay_as_typed(values):
    rows = list(zip(values, "abcd", strict=True))
    data = write("data.csv", [["place", "label"], *rows * 20])
    assert train(data, label="label").columns_ == {"place": "category"}
    assert [row["label"] for row in predictions("model", data)] == list("abcd") * 20


def test_a_model_from_the_library_reads_a_files_cells_as_its_own_types():
    table = {"zip": [10, 20, 10, 20] * 20, "member": [True, True, False, False] * 20}
    fit(table, [1, 2, 3, 4] * 20, columns={"zip": "category"}).save("model")
    rows = [[10, "True", 1], [20, "true", 2], [10, "False", 3], [20, "FALSE", 4]]
    data = write("data.csv", [["zip", "member", "label"], *rows])
    assert json.loads(invoke("evaluate", "model", data, "--json").stdout)["correct"] == 4


def test_train_counts_unlabelled_rows_and_warns_of_a_copy_of_the_label():
    header, first, *rows = read(TRAIN)
    lines = [[*header, "closed"], [*first[:-1], "", "no"], *([*row, row[-1]] for row in rows)]
    result = invoke("train", write("data.csv", lines), "--label", "churned", "-o", "model")
    assert "skipped 1 row with no label" in result.stderr
    assert any("closed" in line and "label" in line for line in result.stderr.splitlines())
    assert tb.load("model").class_count_.sum() == 599


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", TRAIN, "-o", "model"], ["train.csv", "'churned'", "--label"]),
        (["train", "header.csv", "--label=churned", "-o", "model"], ["header.csv", "no rows"]),
        (["train", TRAIN, "--label=churned", "--column=zip=category", "-o", "model"], ["zip"]),
        (["train", "narrow.csv", "--like", "model", "-o", "part"], ["narrow.csv", "age"]),
        (["predict", "model", "narrow.csv"], ["narrow.csv", "age"]),
        (["predict", "model", "word.csv", "-o", "out.csv"], ["word.csv", "age", "forty"]),
        (["predict", "model", "--input", "a text"], ["JSON"]),
        (["explain", "model", "--input", "[1, 2]"], ["object"]),
        (["explain", "model", TEST, "--row", 151], ["no row 151"]),
        (["learn", "model", TEST, "word.csv"], ["word.csv", "age"]),
        (["unlearn", "model", TRAIN, TEST], ["cannot unlearn"]),
        (["merge", "model", "other", "-o", "merged"], ["--like"]),
        (["merge", "model", "text", "-o", "merged"], ["text model", "table model"]),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(model, arguments, words):
    header, *rows = read(TEST)
    write("header.csv", [header])
    write("narrow.csv", [row[2:] for row in (header, *rows)])
    write("word.csv", [header, *rows, ["C9999", "forty", *rows[0][2:]]])
    train(TEST, output="other")
    tb.TextClassifier().fit(["x", "y"], ["no", "yes"]).save("text")

    def files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.suffix != ".lock"}

    before, line = files(), refusal(*arguments)
    assert all(word in line for word in words), line
    assert files() == before


@pytest.mark.parametrize(
    "options",
    [
        ["--column", "age"],
        ["--column", "age=integer"],
        ["--model", "tan", "--numeric", "bins"],
        ["--model", "tan", "--refine"],
        ["--table", "--model", "multinomial"],
    ],
)
def test_wrong_usage_exits_with_2(options):
    result = invoke("train", TRAIN, "--label", "churned", "-o", "model", *options, status=2)
    assert "Usage:" in result.stderr
