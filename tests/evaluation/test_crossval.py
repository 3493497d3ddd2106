import json
import random
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tallybayes import modelfile
from tallybayes.evaluation.crossval import Folds
from tallybayes.evaluation.dealing import deal
from tallybayes.text import training
from tallybayes.text.examples import Examples
from tallybayes.text.spec import TextSpec
from tests.support import (
    CUSTOMERS,
    REVIEWS,
    columns_of,
    invoke,
    labelled_rows,
    refusal,
    spawn,
    synthetic,
    write_rows,
)

TEXTS, TABLE = (REVIEWS / "train.csv",), (CUSTOMERS / "train.csv", "--label", "churned")


def crossval(*arguments):
    return json.loads(invoke("crossval", *arguments, "--json").stdout)


@given(st.lists(st.integers(0, 5), min_size=7, max_size=80), st.integers(2, 7), st.integers())
def test_classes_and_rows_are_spread_evenly(labels, count, seed):
    labels = np.array(labels)
    folds = deal(np.arange(len(labels), dtype=np.uint64), labels, count, seed)
    assert sorted(np.concatenate(folds)) == list(range(len(labels)))
    sizes = np.array([np.bincount(labels[fold], minlength=6) for fold in folds])
    assert np.ptp(sizes, axis=0).max() <= 1
    assert np.ptp(sizes.sum(axis=1)) <= 1


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2)), min_size=3))
def test_copies_share_a_fold_whatever_their_labels(rows):
    hashes, labels = np.array(rows, np.uint64).T
    assume(len(set(hashes)) >= 3)
    folds = [set(hashes[fold]) for fold in deal(hashes, labels, 3, 0)]
    assert all(folds)
    assert sum(map(len, folds)) == len(set(hashes))


def check_against_fit(texts, labels, parameters, folder):
    spec = TextSpec.checked(**parameters)
    for model, held_out in Folds(spec, [Examples.of(texts, labels)], 3, 0, None):
        tested = set(held_out.texts)
        others = [row for row in zip(texts, labels, strict=True) if row[0] not in tested]
        modelfile.save(model, folder / "fold")
        modelfile.save(training.fit(spec, [Examples.of(*columns_of(others))]), folder / "fit")
        assert (folder / "fold").read_bytes() == (folder / "fit").read_bytes()


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"min_count": 2},
        {"refine": True},
        {"model": "bernoulli"},
        {"model": "multinomial", "ngrams": 2, "calibrate": True},
    ],
    ids=str,
)
def test_a_folds_model_is_that_of_the_other_folds(parameters, tmp_path):
    # Enough words that calibration takes only a sample; some copies, and a class of one row.
    texts, labels = synthetic(4_000, words=60)
    check_against_fit([*texts, *texts[:9], "lone"], [*labels, *labels[:9], 7], parameters, tmp_path)


@given(rows=labelled_rows)
def test_so_it_is_on_awkward_texts(rows, tmp_path_factory):
    assume(len({text.encode(errors="replace") for text, _ in rows}) >= 3)
    check_against_fit(*columns_of(rows), {}, tmp_path_factory.mktemp("models"))


@pytest.mark.parametrize("data", [TEXTS, TABLE], ids=["text", "table"])
def test_the_seed_matters_and_the_order_of_rows_does_not(data, tmp_path):
    header, *lines = data[0].read_text("utf-8").splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    halves = tmp_path / "first.csv", tmp_path / "second.csv"
    for path, some in zip(halves, (lines[:30], lines[30:]), strict=True):
        path.write_text("".join([header, *some]), "utf-8")
    figures = crossval(*data)
    assert figures == crossval(*halves, *data[1:], "--jobs", 1)
    assert figures["log_loss"] != crossval(*data, "--seed", 1)["log_loss"]
    assert figures["rows"] == len(lines)
    assert figures["accuracy"] > 0.7


def test_the_whole_is_the_sum_of_its_folds():
    figures = crossval(*TEXTS, "--folds", 4)
    accuracies, losses = (
        [fold[name] for fold in figures["folds"]] for name in ("accuracy", "log_loss")
    )
    assert [fold["rows"] for fold in figures["folds"]] == [20] * 4
    assert figures["accuracy"] == pytest.approx(np.mean(accuracies))
    assert figures["log_loss"] == pytest.approx(np.mean(losses))
    spread = {"std": np.std(accuracies, ddof=1), "min": min(accuracies), "max": max(accuracies)}
    assert figures["spread"]["accuracy"] == pytest.approx(spread)
    assert f"± {spread['std']:.2%}" in invoke("crossval", *TEXTS, "--folds", 4).stdout


@pytest.mark.parametrize("options", [(), ("--refine",), ("--table",)], ids=str)
def test_random_labels_cannot_be_predicted_though_rows_are_repeated(options, tmp_path):
    generator = random.Random(0)
    rows = [(generator.choice("ab"), f"w{row} v{row}", generator.random()) for row in range(300)]
    path = write_rows(tmp_path / "noise.csv", ("label", "text", "x"), *rows * 3)
    result = invoke("crossval", path, "--json", *options)
    assert json.loads(result.stdout)["accuracy"] < 0.6
    assert "Kept 600 repeated rows" in result.stderr


def test_row_numbers_do_not_give_away_sorted_labels(tmp_path):
    generator = random.Random(0)
    rows = [("ab"[row // 150], row + 1, generator.random()) for row in range(300)]
    result = invoke(
        "crossval", write_rows(tmp_path / "t.csv", ("label", "n", "x"), *rows), "--json"
    )
    assert json.loads(result.stdout)["accuracy"] < 0.6
    assert Counter(result.stderr.splitlines()).most_common(1)[0][1] == 1


@pytest.mark.parametrize("options", [(), ("--table",), ("--class-prior", "[2, 1, 2]")], ids=str)
def test_a_class_may_have_a_single_row(options, tmp_path):
    rows = [(label, f"{label} {row}", row) for label in "ac" for row in range(9)]
    path = write_rows(tmp_path / "rare.csv", ("label", "text", "x"), ("b", "b", 50), *rows)
    result = invoke("crossval", path, "--json", *options)
    assert json.loads(result.stdout)["per_class"]["b"] == {
        "precision": 0,
        "recall": 0,
        "f1": 0,
        "support": 1,
    }
    assert "fewer rows than folds in 1 class, such as 'b'" in result.stderr


def test_there_must_be_a_row_for_each_fold():
    assert "80 different rows cannot fill 81 folds" in refusal("crossval", *TEXTS, "--folds", 81)
    invoke("crossval", *TEXTS, "--folds", 1, status=2)


def test_it_does_without_scikit_learn(tmp_path):
    command = ("-X", "importtime", "-m", "tallybayes", "crossval", *TEXTS)
    imports = spawn(sys.executable, *command, "--report", tmp_path / "page.html").stderr
    assert "tallybayes.evaluation.report.page" in imports
    assert "sklearn" not in imports


def test_a_copy_in_other_letter_case_or_spacing_shares_its_originals_fold():
    texts, labels = synthetic(100)
    rows = Examples.of([*texts, *(f" {text.upper()}" for text in texts)], labels * 2)
    folds = Folds(TextSpec.checked(), [rows], 5, 0, None)
    assert folds.copies == 100
    for part in folds.parts:
        assert set(Counter(text.strip().lower() for text in part.texts).values()) == {2}
