import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tallybayes import Error, TextClassifier
from tallybayes.estimators import inputs
from tests.support import file_bytes, reviews, synthetic


@pytest.fixture
def fitted():
    return TextClassifier().fit(*reviews())


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        pd.Series,
        pl.Series,
        pa.array,
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.DataFrame({"column": values}),
        lambda values: pl.DataFrame({"column": values}),
        lambda values: pa.chunked_array([values[:5], values[5:]]),
    ],
)
def test_any_container_gives_the_same_model(container, fitted):
    texts, labels = reviews()
    classifier = TextClassifier().fit(container(texts), container(labels))
    assert file_bytes(classifier) == file_bytes(fitted)
    assert classifier.predict(container(texts)).tolist() == labels


def test_iterators_are_read_in_batches_with_the_same_result(monkeypatch):
    monkeypatch.setattr(inputs, "BATCH_CHARACTERS", 1000)
    texts, labels = synthetic(1024)
    weights = [1 + row % 2 for row in range(1024)]
    streamed = TextClassifier().fit(iter(texts), iter(labels), iter(weights))
    assert len(list(inputs.as_batches(iter(texts), labels, None))) > 3
    assert file_bytes(streamed) == file_bytes(TextClassifier().fit(texts, labels, weights))


def test_a_missing_text_is_an_empty_one(fitted):
    assert (fitted.predict_proba([None, np.nan, pd.NA]) == fitted.predict_proba([""])).all()


def test_no_texts_give_no_predictions(fitted):
    assert fitted.predict([]).shape == fitted.decide([]).shape == (0,)
    assert fitted.predict_proba([]).shape == fitted.predict_log_proba([]).shape == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], [1]), "2 texts but 1 labels"),
        ((iter("abc"), iter([1])), "more texts than the 1 labels"),
        ((iter("a"), iter([1, 2])), "more labels than the 1 texts"),
        (([], []), "no texts"),
        (("one text", [1]), "not one str"),
        (({"a", "b"}, [1, 2]), "not one set"),
        ((["a"], None), "labels must be a list"),
        ((["a", b"b"], [1, 2]), "text 1 is of type bytes"),
        ((np.full((2, 2), "a"), [1, 2]), "single column"),
        ((["a"], [1], [1, 2]), "1 rows but 2 sample weights"),
        ((["a"], [1], [-1]), "negative"),
        ((["a"], [1], [0]), "no texts"),
    ],
)
def test_bad_data_is_named_and_leaves_the_model_as_it_was(fitted, arguments, message):
    before = file_bytes(fitted)
    with pytest.raises(Error, match=message):
        fitted.fit(*arguments)
    assert file_bytes(fitted) == before


@pytest.mark.parametrize(
    "parameter",
    [
        {"model": "best"},
        {"refine": "yes"},
        {"tokenizer": str.split},
        {"min_length": 0},
        {"stop_words": "english"},
        {"class_prior": [1]},
        {"class_prior": [-1, 2]},
        {"class_prior": {"good": 1}},
        {"n_jobs": 0},
    ],
)
def test_a_bad_parameter_is_named_in_fit(parameter):
    classifier = TextClassifier(**parameter)
    with pytest.raises(Error, match=next(iter(parameter))):
        classifier.fit(*reviews())


def test_an_unfitted_classifier_says_so_in_both_dialects():
    with pytest.raises(NotFittedError) as raised:
        TextClassifier().predict(["x"])
    assert isinstance(raised.value, Error)
    assert not hasattr(TextClassifier(), "classes_")


def test_learning_more_under_another_tokenizer_is_refused(fitted):
    with pytest.raises(Error, match="parameters have changed"):
        fitted.set_params(tokenizer="whitespace").partial_fit(["x"], ["good"])


def test_it_clones_pickles_and_is_searched_in_a_pipeline(fitted):
    texts, labels = reviews()
    assert is_classifier(fitted)
    assert clone(TextClassifier(stop_words=["a"])).stop_words == ["a"]
    expected = fitted.predict_proba(texts)
    assert (pickle.loads(pickle.dumps(fitted)).predict_proba(texts) == expected).all()
    pipeline = make_pipeline(FunctionTransformer(), TextClassifier())
    grid = {"textclassifier__min_length": [1, 50]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, error_score="raise")
    assert search.fit(*synthetic(2000)).best_params_ == {"textclassifier__min_length": 1}
    assert search.predict(texts).shape == (len(labels),)


def test_predictions_agree_with_each_other(fitted):
    texts, labels = reviews("test")
    probabilities = fitted.predict_proba(texts)
    assert np.exp(fitted.predict_log_proba(texts)) == pytest.approx(probabilities)
    assert (
        fitted.predict(texts).tolist()
        == fitted.classes_[probabilities.argmax(axis=1)].tolist()
        == labels
    )
    assert fitted.score(texts[:3], ["good", "bad", "other"], sample_weight=[2, 1, 1]) == 0.5


def test_many_threads_can_predict_at_once():
    texts, labels = synthetic(3000)
    expected = TextClassifier().fit(texts, labels).predict_proba(texts)
    classifier = TextClassifier().fit(texts, labels)
    with ThreadPoolExecutor(8) as pool:
        results = list(
            pool.map(lambda start: classifier.predict_proba(texts[start:]), range(0, 3000, 100))
        )
    assert all((result == expected[-len(result) :]).all() for result in results)


def test_a_class_prior_shifts_the_odds_by_its_ratio(fitted):
    for prior in ({"good": 0.9, "bad": 0.1}, [1, 9]):
        classifier = TextClassifier(class_prior=prior).fit(*reviews())
        shift = classifier.predict_log_proba(["cold soup"]) - fitted.predict_log_proba(
            ["cold soup"]
        )
        assert shift[0, 1] - shift[0, 0] == pytest.approx(np.log(9))
        assert classifier.predict_proba([""])[0] == pytest.approx([0.1, 0.9])


def test_decide_weighs_costs_and_abstains():
    classifier = TextClassifier().fit(["x", "y", "y", "y"], ["ham", "spam", "spam", "spam"])
    assert classifier.decide([""]).tolist() == ["spam"]  # with probability 0.75
    assert classifier.decide([""], costs=[[0, 2.9], [1, 0]]).tolist() == ["spam"]
    assert classifier.decide([""], costs={"ham": {"spam": 3.1}}).tolist() == ["ham"]
    labelled = pd.DataFrame([[0, 1], [3.1, 0]], ["spam", "ham"], ["spam", "ham"])
    assert classifier.decide([""], costs=labelled).tolist() == ["ham"]
    assert classifier.decide(["", "y"], min_confidence=0.8).tolist() == [None, "spam"]
    for bad in (
        {"costs": [1, 2]},
        {"costs": {"eggs": {}}},
        {"costs": {"ham": 1}},
        {"min_confidence": 2},
    ):
        with pytest.raises(Error, match=next(iter(bad))):
            classifier.decide([""], **bad)
