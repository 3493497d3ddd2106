"""The five drop-ins, timed beside scikit-learn's classes on made-up data."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import naive_bayes as theirs

from benchmarks.measuring import duration, in_turns, print_table
from tallybayes import naive_bayes as ours

Data = tuple[Any, np.ndarray]

_ROUNDS = 7
_SMALL_ROWS = 100
_SMALL_CALLS = 20
_COUNTING = ("MultinomialNB", "BernoulliNB", "ComplementNB")


def _measurements(rows: int, columns: int, classes: int) -> Data:
    generator = np.random.default_rng(0)
    labels = generator.integers(classes, size=rows)
    values = generator.normal(size=(rows, columns))
    values += labels[:, None] / 10
    return values, labels


def _categories(rows: int, columns: int, classes: int) -> Data:
    generator = np.random.default_rng(0)
    return generator.integers(10, size=(rows, columns)), generator.integers(classes, size=rows)


def _words(rows: int, columns: int, classes: int, length: int = 100) -> Data:
    """Counts as `CountVectorizer` gives them, of words that follow Zipf's law."""
    generator = np.random.default_rng(0)
    ranks = (columns ** generator.random(rows * length)).astype(np.int32)
    words = generator.permutation(columns).astype(np.int32)[ranks]
    offsets = np.arange(rows + 1, dtype=np.int32) * length
    counts = sparse.csr_matrix((np.ones(len(words), np.int64), words, offsets), (rows, columns))
    counts.sum_duplicates()
    return counts, generator.integers(classes, size=rows)


_CASES: list[tuple[tuple[str, ...], str, Callable[..., Data], tuple[int, int, int]]] = [
    (("GaussianNB",), "dense", _measurements, (400_000, 50, 5)),
    (("CategoricalNB",), "dense", _categories, (400_000, 20, 5)),
    (_COUNTING, "sparse", _words, (100_000, 100_000, 2)),
    (_COUNTING, "sparse", _words, (100_000, 100_000, 20)),
    (("MultinomialNB",), "dense", _categories, (100_000, 200, 5)),
]


def _compare(job: Callable[[Any], Any], models: list[Any], calls: int = 1) -> str:
    def repeat(model: Any) -> None:
        for _ in range(calls):
            job(model)

    mine, peers = in_turns(*(partial(repeat, model) for model in models), rounds=_ROUNDS)
    return f"{duration(mine / calls)}, {peers / mine:.1f}×"


def _timings(name: str, X: Any, y: np.ndarray) -> list[str]:
    models = [getattr(module, name)().fit(X, y) for module in (ours, theirs)]
    few, labels, one = X[:_SMALL_ROWS], y[:_SMALL_ROWS], X[:1]
    np.testing.assert_allclose(*(model.predict_proba(X[:5000]) for model in models), atol=1e-9)
    return [
        _compare(lambda model: type(model)().fit(X, y), models),
        _compare(lambda model: model.predict_proba(X), models),
        _compare(lambda model: model.predict_proba(one), models, _SMALL_CALLS),
        # Our scorer is derived by the first prediction, so only this column includes that work.
        _compare(lambda model: type(model)().fit(few, labels).predict_proba(few), models, 2),
    ]


def _rows() -> Iterator[list[str]]:
    for names, layout, make, (rows, columns, classes) in _CASES:
        data = make(rows, columns, classes)
        for name in names:
            shape = f"{rows:,} × {columns:,} {layout}, {classes} classes"
            yield [f"`{name}`", shape, *_timings(name, *data)]


def report() -> None:
    print(f"\nOn {os.cpu_count()} cores.")
    header = ("Class", "Data", "`fit`", "`predict_proba`", "One row", f"Both, {_SMALL_ROWS} rows")
    print_table("The drop-ins: our time, and how many times scikit-learn's speed", header, _rows())
