"""Streams, the vocabulary's budget, and shrinking."""

import json

import numpy as np
import polars as pl
import pytest

import tallybayes as tb
from tallybayes.estimators import inputs
from tallybayes.tables import sample
from tallybayes.text import examples, training
from tallybayes.text.model import TextModel
from tests.support import CUSTOMERS, REVIEWS, file_bytes, invoke, refusal, reviews, synthetic

FRAME = pl.read_csv(CUSTOMERS / "train.csv")
X, Y = FRAME.drop("churned"), FRAME["churned"]


def without_gaps(row):
    return {name: cell for name, cell in row.items() if cell is not None}


STREAMS = {
    "frames and a name": lambda: (FRAME.iter_slices(70), "churned"),
    "frames and labels": lambda: (X.iter_slices(70), Y),
    "frames and series": lambda: (
        X.iter_slices(70),
        (part["churned"] for part in FRAME.iter_slices(99)),
    ),
    "in reverse": lambda: (FRAME.reverse().iter_slices(33), "churned"),
    "pandas": lambda: ((part.to_pandas() for part in FRAME.iter_slices(70)), "churned"),
    "columns": lambda: ((part.to_dict() for part in FRAME.iter_slices(70)), "churned"),
    "records": lambda: (map(without_gaps, X.iter_rows(named=True)), iter(Y)),
}


@pytest.mark.parametrize("sampled", [100, 10_000])
@pytest.mark.parametrize("stream", STREAMS)
def test_a_stream_of_rows_gives_the_model_of_the_whole_table(stream, sampled, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_ROWS", sampled)
    streamed, whole = tb.TableClassifier().fit(*STREAMS[stream]()), tb.TableClassifier().fit(X, Y)
    assert file_bytes(streamed) == file_bytes(whole)


def test_a_stream_must_have_as_many_labels_as_rows():
    for labels in (Y[:-1], pl.concat([Y, Y])):
        with pytest.raises(tb.Error, match="labels"):
            tb.TableClassifier().fit(X.iter_slices(70), labels)


def test_recalibrating_keeps_a_sample_that_the_order_does_not_change(monkeypatch):
    monkeypatch.setattr(training, "MAX_SCORES", 900)
    monkeypatch.setattr(inputs, "BATCH_CHARACTERS", 1)
    calibrated_on, sizes = TextModel.calibrated_on, []

    def watched(model, rows):
        sizes.append(rows.scores.size)
        return calibrated_on(model, rows)

    classifier, (texts, labels) = tb.TextClassifier().fit(*synthetic(300)), synthetic(1500, seed=1)
    monkeypatch.setattr(TextModel, "calibrated_on", watched)
    texts, labels = texts + texts[:300], labels + labels[:300]
    forwards = file_bytes(classifier.recalibrate(texts, labels))
    assert file_bytes(classifier.recalibrate(reversed(texts), reversed(labels))) == forwards
    assert sizes == [900, 900]


def features_after_pruning(classifier, tmp_path):
    classifier.save(path := tmp_path / "model")
    summary = json.loads(invoke("inspect", path, "--json").stdout)
    assert summary["pruned"]
    return summary["features"]


@pytest.mark.parametrize(
    "parameters", [{}, {"min_count": 2}, {"model": "multinomial", "calibrate": True, "ngrams": 2}]
)
def test_past_its_budget_a_model_says_so_and_still_predicts(
    parameters, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(examples, "BATCH_CHARACTERS", 40_000)
    (texts, labels), tested = synthetic(2000), synthetic(500, seed=1)
    whole = tb.TextClassifier(**parameters).fit(texts, labels)
    assert "budget" not in caplog.text
    pruned = tb.TextClassifier(max_features=1500, **parameters).fit(texts, labels)
    assert caplog.text.count("outgrown its budget") == 1
    assert (
        1000 < features_after_pruning(pruned.partial_fit(texts[:50], labels[:50]), tmp_path) <= 1500
    )
    assert pruned.score(*tested) > whole.score(*tested) - 0.05
    assert np.isfinite(pruned.predict_proba(tested[0])).all()
    with pytest.raises(tb.Error, match="cannot unlearn"):
        tb.load(tmp_path / "model").unlearn(texts[:1], labels[:1])


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"refine": True, "min_count": 2},
        {"model": "bernoulli"},
        {"model": "multinomial", "smoothing": "katz", "ngrams": 2},
        {"model": "multinomial", "smoothing": "interpolated", "ngrams": 3},
    ],
)
def test_a_shrunk_model_keeps_its_commonest_features(parameters, tmp_path):
    whole = tb.TextClassifier(**parameters).fit(*reviews())
    small = whole.shrink(100)
    assert 50 < features_after_pruning(small, tmp_path) <= 100
    assert tb.load(tmp_path / "model").score(*reviews()) > 0.8
    if "smoothing" not in parameters:
        assert not any(term.feature.startswith("#") for term in small.top_features("good", 100))
    if "min_count" not in parameters:
        assert file_bytes(whole.shrink(10**6)) == file_bytes(whole)


def test_the_shrink_command(tmp_path):
    invoke("train", REVIEWS / "train.csv", "-o", whole := tmp_path / "whole")
    invoke("shrink", whole, "-o", small := tmp_path / "small", "--features", 50)
    assert small.read_bytes() == file_bytes(tb.load(whole).shrink(50))
    assert "would replace" in refusal("shrink", whole, "-o", whole, "--features", 50)
