"""The textbook text models: their accuracy, and their speed beside scikit-learn."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tallybayes as tb
from benchmarks import corpora, peers
from benchmarks.accuracy import measure
from benchmarks.measuring import duration, print_table
from benchmarks.speed import fit_and_predict
from tallybayes.text.textbook.spec import SMOOTHERS, TEXTBOOK_MODELS

SETTINGS: dict[str, dict[str, Any]] = {
    **{f"multinomial, {name}": {"model": "multinomial", "smoothing": name} for name in SMOOTHERS},
    **{name: {"model": name} for name in TEXTBOOK_MODELS[1:]},
}


def _rows() -> Iterator[tuple[str, ...]]:
    everything, imdb = list(map(corpora.load, corpora.names())), corpora.load("imdb")
    theirs = fit_and_predict(peers.words, imdb)
    for name, parameters in SETTINGS.items():
        make = partial(tb.TextClassifier, **parameters)
        means = (
            np.mean([measure(make(ngrams=ngrams), corpus)[0] for corpus in everything])
            for ngrams in (1, 2)
        )
        ours = fit_and_predict(make, imdb)
        yield name, *(f"{mean:.2f}" for mean in means), duration(ours), f"{theirs / ours:.1f}×"


def report() -> None:
    header = (
        "Model",
        "Mean accuracy",
        "With `ngrams=2`",
        "Time on imdb",
        "Beside the words pipeline",
    )
    print_table("Textbook models", header, _rows())
