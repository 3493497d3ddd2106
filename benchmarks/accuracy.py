"""Accuracy and calibration on every corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import tallybayes as tb
from benchmarks import corpora, peers
from benchmarks.measuring import print_table
from tallybayes.core.labels import encode_labels
from tallybayes.evaluation.metrics import Evaluation


def measure(classifier: Any, corpus: corpora.Corpus) -> tuple[float, ...]:
    """Accuracy, and calibration error if the classifier gives probabilities, in per cent."""
    classifier.fit(corpus.train.texts, corpus.train.labels)
    if not hasattr(classifier, "predict_proba"):
        return (100 * classifier.score(corpus.test.texts, corpus.test.labels),)
    evaluation = Evaluation(tuple(classifier.classes_.tolist()))
    evaluation.add(*encode_labels(corpus.test.labels), classifier.predict_proba(corpus.test.texts))
    figures = evaluation.figures()
    return 100 * figures.accuracy, 100 * figures.ece


def _rows() -> Iterator[list[str]]:
    results = []
    for corpus in map(corpora.load, corpora.names()):
        classifiers = (
            tb.TextClassifier(),
            tb.TextClassifier(refine=True),
            peers.characters_and_pairs() if corpus.is_chinese else peers.words(),
            peers.linear_svc("char" if corpus.is_chinese else "word"),
        )
        results.append([measure(classifier, corpus) for classifier in classifiers])
        yield [corpus.name, *map(_cell, results[-1])]
    yield ["**mean**", *(_cell(np.mean(column, axis=0)) for column in zip(*results, strict=True))]


def _cell(figures: Any) -> str:
    return f"{figures[0]:.2f}" + "".join(f" ({error:.2f})" for error in figures[1:])


def report() -> None:
    header = ("Corpus", "Default", "`refine=True`", "MultinomialNB", "TF-IDF + LinearSVC")
    print_table("Accuracy (and calibration error), per cent", header, _rows())
