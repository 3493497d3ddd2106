import csv
import io
import json
import os
import subprocess
from pathlib import Path

import polars as pl
import pytest

import tallybayes as tb
from tallybayes.cli.main import main
from tests.support import COMMAND, REVIEWS, invoke, refusal, reviews, spawn, synthetic
from tests.support import write_rows as write

TRAIN, TEST = REVIEWS / "train.csv", REVIEWS / "test.csv"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke("train", TRAIN, "-o", "model")
    return Path("model")


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_predict_adds_two_columns_to_the_input():
    header, *rows = rows_of(invoke("predict", "model", TEST).stdout)
    texts, labels = reviews("test")
    assert header == ["label", "text", "predicted", "probability"]
    assert [row[:3] for row in rows] == [
        list(row) for row in zip(labels, texts, labels, strict=True)
    ]
    assert [float(row[3]) for row in rows] == tb.load("model").predict_proba(texts).max(
        axis=1
    ).tolist()


def test_predict_reads_standard_input_and_writes_json_lines():
    output = invoke("predict", "model", "-", "--format", "jsonl", stdin='text\n很好吃\n""\n').stdout
    first, empty = map(json.loads, output.splitlines())
    assert first == json.loads(
        invoke("predict", "model", "--input", "很好吃", "--format", "jsonl").stdout
    )
    assert (first["label"], first["probability"]) == ("good", first["probabilities"]["good"])
    assert empty["probabilities"] == {"bad": 0.5, "good": 0.5}


def test_files_for_spreadsheets_keep_text_as_text():
    texts = ["=1+1", "@me", "-1", "- 好", 'say "hi",\rbye']
    invoke("predict", "model", write("in.csv", ["text"], *zip(texts)), "-o", "out.csv")
    written = Path("out.csv").read_bytes().decode()
    assert written.startswith("\ufefftext,")
    assert [row[0] for row in rows_of(written)[1:]] == ["'=1+1", "'@me", "-1", "'- 好", texts[-1]]
    invoke("predict", "model", "in.csv", "-o", "out.xlsx")
    assert pl.read_excel("out.xlsx")["text"].to_list()[:4] == texts[:4]


def test_a_model_remembers_its_columns_and_joins_several():
    data = write("data.csv", ["stars", "title", "body"], [5, "great", "x"], [1, "x", "awful"])
    invoke("train", data, "-o", "stars", "--label", "stars", "--text", "title", "--text", "body")
    other = write(
        "other.csv", ["body", "id", "title", "stars"], ["great", 1, "", 5], ["", 2, "awful", 1]
    )
    assert json.loads(invoke("evaluate", "stars", other, "--json").stdout)["correct"] == 2


def test_train_passes_on_its_settings():
    Path("stop.txt").write_text("the\n\n我们\n", "utf-8")
    invoke(
        "train",
        TRAIN,
        TEST,
        "-o",
        "m",
        "--refine",
        "--no-calibrate",
        "--tokenizer",
        "whitespace",
        "--min-length",
        2,
        "--stop-words",
        "stop.txt",
    )
    expected = tb.TextClassifier(
        refine=True,
        calibrate=False,
        tokenizer="whitespace",
        min_length=2,
        stop_words=["the", "我们"],
    )
    assert tb.load("m").get_params() == expected.get_params()
    assert tb.load("m").class_count_.tolist() == [46, 46]


def test_evaluate_prints_the_figures_and_counts_what_it_skips():
    data = write(
        "data.csv",
        ["label", "text"],
        ["good", "delicious"],
        ["good", "rude"],
        ["odd", "rude"],
        ["", "x"],
    )
    result = invoke("evaluate", "model", data)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {"Correct 1/3", "Accuracy 33.33%", "good 100.00% 50.00% 66.67% 2", "good 1 1 0"} <= set(
        lines
    )
    assert "skipped 1 row with no label" in result.stderr
    assert "1 row with a label that the model lacks" in result.stderr
    figures = json.loads(invoke("evaluate", "model", data, "--json").stdout)
    assert list(figures) == [
        "rows",
        "correct",
        "accuracy",
        "macro_f1",
        "log_loss",
        "ece",
        "per_class",
        "confusion",
    ]
    assert figures["confusion"]["odd"] == {"bad": 1, "good": 0, "odd": 0}


def test_evaluate_lists_confusions_when_a_table_would_be_too_wide():
    rows = [(f"class{number}", f"word{number}") for number in range(30)]
    invoke("train", write("many.csv", ["label", "text"], *rows), "-o", "many")
    output = invoke(
        "evaluate", "many", write("more.csv", ["label", "text"], *rows, ["class3", "word4"])
    ).stdout
    assert output.splitlines()[-1].split() == ["class3", "class4", "1"]


def test_explain_takes_a_text_or_a_row():
    output = invoke("explain", "model", TEST, "--row", 4).stdout
    assert output == invoke("explain", "model", "--input", "Cold rice and a rude driver.").stdout
    assert output.startswith("bad, with probability 0.")
    assert " Cold\n" in output
    parts = json.loads(invoke("explain", "model", "--input", "太慢了", "--json").stdout)
    assert parts["baseline"] + sum(term["weight"] for term in parts["terms"]) == pytest.approx(
        parts["score"]
    )


def test_inspect_shows_classes_and_features_and_no_control_characters():
    invoke("learn", "model", write("odd.csv", ["label", "text"], ["\x1b[2Jodd", "zebra"]))
    output = invoke("inspect", "model").stdout
    assert "\\x1b[2Jodd" in output
    assert "zebra" in output
    summary = json.loads(invoke("inspect", "model", "--json", "--top", 3).stdout)
    assert [(entry["documents"], len(entry["top_features"])) for entry in summary["classes"]] == [
        (1, 3),
        (40, 3),
        (40, 3),
    ]


def test_learn_merge_and_unlearn_agree_with_training_once():
    for name, data in {"a": [TRAIN], "b": [TEST], "both": [TRAIN, TEST]}.items():
        invoke("train", *data, "-o", name, "--no-calibrate")
    before = Path("a").read_bytes()
    invoke("merge", "b", "a", "-o", "merged")
    invoke("learn", "a", TEST)
    assert Path("a").read_bytes() == Path("merged").read_bytes() == Path("both").read_bytes()
    invoke("unlearn", "a", TEST)
    assert Path("a").read_bytes() == before


def test_learners_that_run_at_once_lose_nothing():
    texts, _ = synthetic(40)
    files = [
        write(f"{n}.csv", ["label", "text"], *([f"new{n}", text] for text in texts))
        for n in range(6)
    ]
    learners = [subprocess.Popen([*COMMAND, "learn", "model", file]) for file in files]
    assert [learner.wait(120) for learner in learners] == [0] * 6
    assert tb.load("model").class_count_.tolist() == [40, 40] + [40] * 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.csv", "-o", "model"], "absent.csv: No such file"),
        (["train", "empty.csv", "-o", "model"], "empty.csv: the file is empty"),
        (["train", "header.csv", "-o", "model"], "header.csv: there are no rows"),
        (["train", TRAIN, "-o", "model", "--label", "stars"], "no column 'stars'"),
        (["train", TRAIN, "-o", "model", "--label", "text"], "both the label and a text"),
        (["train", TRAIN, "-o", "absent/model"], "absent/model: its folder does not exist"),
        (["train", "ragged.csv", "-o", "ragged.csv"], "would replace one of the inputs"),
        (["learn", "model", TRAIN, "ragged.csv"], "ragged.csv, line 3"),
        (["unlearn", "model", TEST], "cannot unlearn"),
        (["merge", "model", "empty.csv", "-o", "model"], "empty.csv: the file is damaged"),
        (["predict", "model", "ragged.csv", "-o", "out.csv"], "ragged.csv, line 3"),
        (
            ["predict", TRAIN, "--input", "x"],
            "train.csv: the file is damaged, or is not a tallybayes",
        ),
        (["explain", "model", TEST, "--row", 13], "no row 13, only 12 rows"),
        (["inspect", "."], "Is a directory"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(arguments, message):
    Path("empty.csv").touch()
    write("header.csv", ["label", "text"])
    write("ragged.csv", ["label", "text"], ["a", "x"], ["a", "x", "y"])

    def files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.suffix != ".lock"}

    before = files()
    assert message in refusal(*arguments)
    assert files() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "model"],
        ["predict", "model", TEST, "--input", "x"],
        ["explain", "model", TEST],
        ["train", TRAIN],
        ["fly"],
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert "Usage:" in invoke(*arguments, status=2).stderr


@pytest.mark.parametrize("command", main.list_commands(None))
def test_every_command_has_an_example_in_its_help(command):
    assert f"  tallybayes {command} " in invoke(command, "--help").stdout


def test_long_work_shows_progress_on_a_terminal_only():
    pty = pytest.importorskip("pty")
    slow = (
        "from tallybayes.cli import start, terminal; "
        "terminal._SECONDS_BEFORE_PROGRESS = 0; start.run()"
    )
    command = [COMMAND[0], "-c", slow, "train", TRAIN, "-o", "model"]
    ours, theirs = pty.openpty()
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Training" in os.read(ours, 1 << 16)
    assert b"Training" not in subprocess.run(command, capture_output=True, check=True).stderr
    os.close(ours)
    os.close(theirs)


def test_a_value_that_looks_like_a_column_name_is_not_taken_for_the_header():
    data = write("data.csv", ["id", "type", "detail"], [1, "image", "great"], [2, "text", "cold"])
    assert "no column 'text', only 'id', 'type', 'detail'" in refusal("predict", "model", data)


def test_a_blank_text_in_a_file_of_one_column_keeps_its_place():
    output = invoke(
        "predict", "model", "-", "--format", "jsonl", stdin='text\na\n" "\n\nb\n'
    ).stdout
    assert len(output.splitlines()) == 3


def test_output_that_cannot_show_chinese_gets_escapes():
    done = spawn(*COMMAND, "explain", "model", "--input", "好", env={"PYTHONIOENCODING": "cp1252"})
    assert "\\u597d" in done.stdout


def test_train_takes_the_textbook_parameters():
    parameters = {
        "model": "multinomial",
        "ngrams": 2,
        "alpha": 0.5,
        "unknown": "smooth",
        "vocabulary_size": 900,
        "min_count": 2,
    }
    options = [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]
    invoke("train", TRAIN, "-o", "m", "--binary", *options)
    assert tb.load("m").get_params() == tb.TextClassifier(binary=True, **parameters).get_params()
    invoke(
        "train", TRAIN, "-o", "m", "--model", "multinomial", "--smoothing", "katz", "--ngrams", 2
    )
    assert "smoothing=katz" in invoke("inspect", "m").stdout
    assert (
        "alpha is for the textbook models"
        in invoke("train", TRAIN, "-o", "m", "--alpha", 1, status=2).stderr
    )
    assert "no word reaches --min-count" in refusal("train", TRAIN, "-o", "m", "--min-count", 999)
    invoke("train", TRAIN, "-o", "m", "--class-prior", '{"good": 9, "bad": 1}')
    assert tb.load("m").predict_proba([""])[0] == pytest.approx([0.1, 0.9])


def test_predict_weighs_costs_and_abstains():
    tb.TextClassifier().fit(["x", "y", "y", "y"], [0, 1, 1, 1]).save("numbers")
    Path("costs.json").write_text("[[0, 4], [1, 0]]")

    def predicted(*options):
        return rows_of(invoke("predict", "numbers", "--input", "", *options).stdout)[1][1:]

    assert predicted()[0] == "1"
    assert (
        predicted("--costs", '{"0": {"1": 4}}')
        == predicted("--costs", "costs.json")
        == ["0", "0.25"]
    )
    assert predicted("--min-confidence", 0.8) == ["", predicted()[1]]
    assert "no class '7'" in refusal("predict", "numbers", "--input", "x", "--costs", '{"7": {}}')
    assert "--costs: not JSON" in refusal("predict", "numbers", "--input", "x", "--costs", "{")


def test_train_points_out_a_label_that_looks_like_a_slip():
    data = write("slip.csv", ["label", "text"], ["godo", "fine"])
    assert "Only one text has the label 'godo'" in invoke("train", TRAIN, data, "-o", "m").stderr
