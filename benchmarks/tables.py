"""The table models beside gradient boosting: on the public tables, and on large made-up ones."""

import csv
import gc
import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import tallybayes as tb
from benchmarks.corpora import DATA
from benchmarks.measuring import duration, in_turns, peak_megabytes, print_table

FOLDER = DATA / "tables"
SETTINGS: dict[str, dict[str, Any]] = {
    "auto": {},
    "aode": {"model": "aode"},
    "tan": {"model": "tan"},
    "kdb": {"model": "kdb"},
    "naive, bins": {"model": "naive", "numeric": "bins"},
}

# The columns of reference.csv that are shown beside ours.
_REFERENCES = {
    "sklearn_gaussian": "GaussianNB",
    "weka_naive": "Weka's NaiveBayes",
    "weka_tan": "Weka's TAN",
    "auto_method": "Prototype",
}
_LEAST_PROBABILITY = 1e-15
_BOOSTING_CATEGORIES = 255
_BOOSTING_SECONDS = 60
_TEST_ROWS = 10_000
_SINGLE_ROWS = 200


class Fold(NamedTuple):
    train: pd.DataFrame
    train_labels: np.ndarray
    test: pd.DataFrame
    test_labels: np.ndarray


class Result(NamedTuple):
    accuracy: float  # per cent
    log_loss: float
    seconds: float  # in `fit` and `predict_proba`


def names() -> list[str]:
    return sorted(path.name.removesuffix(".csv.gz") for path in FOLDER.glob("*.csv.gz"))


@cache
def folds(name: str) -> list[Fold]:
    """A table's given folds. Columns of words have pandas' category type, as boosting needs."""
    frame = pd.read_csv(FOLDER / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
    frame = frame.dropna(axis="columns", how="all")  # boosting raises on a column with no values
    labels = frame.pop("class").to_numpy(str)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    numbers = np.loadtxt(FOLDER / "folds" / f"{name}.txt", int)
    held_out = (numbers == number for number in np.unique(numbers))
    return [Fold(frame[~rows], labels[~rows], frame[rows], labels[rows]) for rows in held_out]


def boosting() -> Any:
    return HistGradientBoostingClassifier(
        l2_regularization=1, early_stopping=False, categorical_features="from_dtype", random_state=0
    )


def cross_validate(make: Callable[[], Any], parts: list[Fold]) -> Result:
    """Figures over the test rows of all the folds together."""
    hits, chances, seconds = [], [], 0.0
    gc.collect()  # or a pause for the garbage of one model could fall on the next
    for fold in parts:
        started = time.perf_counter()
        classifier = make().fit(fold.train, fold.train_labels)
        probabilities = classifier.predict_proba(fold.test)
        seconds += time.perf_counter() - started
        hits.append(classifier.classes_[probabilities.argmax(axis=1)] == fold.test_labels)
        truth = fold.test_labels[:, None] == classifier.classes_
        chances.append((probabilities * truth).sum(axis=1))
    losses = -np.log(np.concatenate(chances).clip(_LEAST_PROBABILITY))
    return Result(100 * np.concatenate(hits).mean(), losses.mean(), seconds)


def _measure_all() -> dict[str, dict[str, Result]]:
    """Results by table, then by model."""
    makers = {name: partial(tb.TableClassifier, **setting) for name, setting in SETTINGS.items()}
    makers["Boosting"] = boosting
    for make in makers.values():
        _warm_up(make)
    results = {}
    for table in names():
        print(f"Measuring {table}", file=sys.stderr)
        results[table] = {name: cross_validate(make, folds(table)) for name, make in makers.items()}
    return results


def _warm_up(make: Callable[[], Any]) -> None:
    """Load machine code and start threads, which a process does only once."""
    for classes in (2, 3):
        cross_validate(make, [_made_up(20_000, 6, classes)])


def _accuracy_rows(results: dict[str, dict[str, Result]]) -> Iterator[list[str]]:
    with (FOLDER / "reference.csv").open(encoding="utf-8", newline="") as file:
        reference = {row["table"]: row for row in csv.DictReader(file)}
    figures = {table: np.array(list(by_model.values())) for table, by_model in results.items()}
    figures["mean"] = np.mean(list(figures.values()), axis=0)
    for table, by_model in figures.items():
        yield [
            "**mean**" if table == "mean" else table,
            *(f"{accuracy:.2f} ({loss:.3f})" for accuracy, loss, _ in by_model),
            *(f"{float(reference[table][column]):.2f}" for column in _REFERENCES),
        ]


def _speed_rows(results: dict[str, dict[str, Result]]) -> Iterator[list[str]]:
    def row(title: str, times: np.ndarray) -> list[str]:
        *ours, theirs = times
        return [title, *(f"{duration(one)}, {theirs / one:.1f}×" for one in ours), duration(theirs)]

    seconds = {
        table: np.array([result.seconds for result in by_model.values()])
        for table, by_model in results.items()
    }
    yield from (row(table, times) for table, times in seconds.items())
    yield row("**total**", np.sum(list(seconds.values()), axis=0))
    worst = min(seconds, key=lambda table: seconds[table][-1] / seconds[table][0])
    yield row(f"**worst for auto**: {worst}", seconds[worst])


def report() -> None:
    if not names():
        sys.exit(f"There are no tables in {FOLDER}. Set TALLYBAYES_DATA to the folder above it.")
    results, header = _measure_all(), ("Table", *SETTINGS, "Boosting")
    print_table(
        "Tables: accuracy in per cent (and log loss); the last four columns are recorded figures",
        (*header, *_REFERENCES.values()),
        _accuracy_rows(results),
    )
    print(f"\nOn {os.cpu_count()} cores.")
    print_table(
        "Tables: `fit` and `predict_proba` on five folds, and how many times boosting's speed",
        header,
        _speed_rows(results),
    )


def _made_up(rows: int, columns: int, classes: int, shops: int = 0) -> Fold:
    """Numbers and categories in turn, each tied to the class and to the column before it.

    One cell in fifty is missing. ``shops`` adds a column with that many categories, each of which
    favours one class.
    """
    generator, size = np.random.default_rng(0), rows + _TEST_ROWS
    labels = generator.integers(classes, size=size)
    strength = 1.3 * np.sqrt(np.log2(classes) / columns)
    cells: dict[str, Any] = {}
    noise = np.zeros(size)
    for column in range(columns):
        noise = 0.5 * noise + generator.normal(size=size)
        values = noise + strength * generator.normal(size=classes)[labels]
        missing = generator.random(size) < 0.02
        if column % 2:
            codes = np.where(missing, -1, np.digitize(values, np.linspace(-2, 2, 7)))
            cells[f"category{column}"] = pd.Categorical.from_codes(codes, list("abcdefgh"))
        else:
            cells[f"number{column}"] = np.where(missing, np.nan, values)
    if shops:
        favoured = np.where(generator.random(size) < 0.6, labels, generator.permutation(labels))
        codes = generator.integers(shops // classes, size=size) * classes + favoured
        cells["shop"] = pd.Categorical.from_codes(codes, [f"shop{code}" for code in range(shops)])
    frame = pd.DataFrame(cells, copy=False)
    return Fold(frame[:rows], labels[:rows], frame[rows:], labels[rows:])


# Rows, columns, classes and the categories of one more column.
_CASES = {
    "100,000 rows × 20 columns": (100_000, 20, 3, 0),
    "1,000,000 rows × 20 columns": (1_000_000, 20, 3, 0),
    "10,000 rows × 1,000 columns": (10_000, 1000, 3, 0),
    "50,000 rows × 20 columns, 200 classes": (50_000, 20, 200, 0),
    "500,000 rows × 10 columns, and one of 100,000 categories": (500_000, 10, 2, 100_000),
}


def _boosting_for(frame: pd.DataFrame) -> Any:
    """Boosting refuses a column of very many categories, so that is target-encoded for it."""
    categories = frame.select_dtypes("category")
    large = [name for name in categories if frame[name].nunique() > _BOOSTING_CATEGORIES]
    if not large:
        return boosting()
    encoder = make_column_transformer((TargetEncoder(), large), remainder="passthrough")
    return make_pipeline(encoder.set_output(transform="pandas"), boosting())


def _run_case(case: str, model: str, output: str) -> None:
    """The work of a child process, which writes its result unless it runs out of time."""
    fold = _made_up(*_CASES[case])
    if model == "nothing":
        return
    make = partial(_boosting_for, fold.train) if model == "boosting" else tb.TableClassifier
    _warm_up(boosting if model == "boosting" else make)
    if model == "boosting":
        timer = threading.Timer(_BOOSTING_SECONDS, os._exit, [0])
        timer.daemon = True
        timer.start()
    Path(output).write_text(json.dumps(cross_validate(make, [fold])))


def _in_a_process(case: str, model: str) -> tuple[Result | None, float]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "result.json")
        peak = peak_megabytes(sys.executable, "-m", "benchmarks.tables", case, model, output)
        return Result(*json.loads(output.read_text())) if output.exists() else None, peak


def _scale_rows() -> Iterator[list[str]]:
    for case in _CASES:
        cells = [case, f"{_in_a_process(case, 'nothing')[1]:.0f} MB"]
        for result, peak in (_in_a_process(case, model) for model in ("auto", "boosting")):
            cells += (
                [duration(result.seconds), f"{peak:.0f} MB", f"{result.accuracy:.2f}"]
                if result
                else [f"over {_BOOSTING_SECONDS} s", "", ""]
            )
        yield cells


def _one_row_rows() -> Iterator[list[str]]:
    fold = _made_up(20_000, 20, 3)
    frames = [fold.test[row : row + 1] for row in range(_SINGLE_ROWS)]
    records = [[record] for record in fold.test[:_SINGLE_ROWS].to_dict("records")]
    ours, theirs = (
        classifier.fit(fold.train, fold.train_labels)
        for classifier in (tb.TableClassifier(), boosting())
    )

    def one_at_a_time(classifier: Any, rows: list[Any]) -> None:
        for row in rows:
            classifier.predict_proba(row)

    jobs = [(ours, frames), (ours, records), (theirs, frames)]
    *times, peers = in_turns(*(partial(one_at_a_time, *job) for job in jobs), rounds=3)
    for form, mine in zip(("A pandas frame", "A dict"), times, strict=True):
        each = (duration(total / _SINGLE_ROWS) for total in (mine, peers))
        yield [form, *each, f"{peers / mine:.1f}×"]


def scale_report() -> None:
    print(f"\nOn {os.cpu_count()} cores.")
    figures = ("Time", "Peak memory", "Accuracy")
    print_table(
        f"Large made-up tables: `fit`, then `predict_proba` on {_TEST_ROWS:,} more rows",
        ("Table", "Data and imports alone", *figures, *(f"Boosting: {f.lower()}" for f in figures)),
        _scale_rows(),
    )
    print_table(
        "`predict_proba` on one row of 20 columns",
        ("The row is", "tallybayes", "Boosting, on a frame", "Ratio"),
        _one_row_rows(),
    )


if __name__ == "__main__":
    _run_case(*sys.argv[1:])
