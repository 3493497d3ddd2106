"""Inputs on which naive Bayes tools are known to go wrong."""

import numpy as np
import pytest

from tallybayes import Error, TextClassifier
from tallybayes.tokens import packing
from tests.support import reviews, synthetic

both_methods = pytest.mark.parametrize("refine", [False, True])


def test_a_class_beyond_those_declared_is_added():
    classifier = TextClassifier().partial_fit(["apple"], ["a"], classes=["a", "b"])
    assert classifier.predict_proba(["apple"]).tolist() == [[1, 0]]
    classifier.partial_fit(["cherry"], ["c"])
    assert classifier.classes_.tolist() == ["a", "b", "c"]
    assert classifier.class_count_.tolist() == [1, 0, 1]
    assert classifier.predict(["cherry"]).tolist() == ["c"]


@pytest.mark.parametrize(
    "labels", [["1", "2"], ["very good ", "so so"], [-7, 40], [True, False], [0.5, 2.0], [2**70, 1]]
)
def test_labels_come_back_as_given(labels):
    predicted = TextClassifier().fit(["x", "y"], labels).predict(["x", "y"]).tolist()
    assert [(type(label), label) for label in predicted] == [
        (type(label), label) for label in labels
    ]


@pytest.mark.parametrize(
    "labels", [[1, "1"], [1, True], [1, 2.0], ["a", None], [1.0, np.nan], [(1,), (2,)]]
)
def test_mixed_missing_and_compound_labels_are_refused(labels):
    with pytest.raises(Error, match="label"):
        TextClassifier().fit(["x", "y"], labels)


def test_a_later_batch_cannot_change_the_type_of_labels():
    with pytest.raises(Error, match="one type"):
        TextClassifier().fit(["x", "y"], [0, 1]).partial_fit(["z"], [True])


@both_methods
def test_chinese_needs_no_segmenting_and_keeps_negation(refine):
    texts = ["这把伞很结实", "很喜欢", "很 好", "这把伞不结实", "不喜欢", "不 好"]
    classifier = TextClassifier(refine=refine).fit(texts, [1, 1, 1, 0, 0, 0])
    assert classifier.predict(["很结实", "我很喜欢", "我不喜欢", "不好"]).tolist() == [1, 1, 0, 0]


@both_methods
@pytest.mark.parametrize("text", ["", "  \n", "zzz qqq", "魑魅"])
def test_a_text_with_nothing_known_gets_the_prior_and_no_evidence(text, refine):
    texts, labels = reviews()
    classifier = TextClassifier(refine=refine).fit([*texts, "", "ok"], [*labels, "good", "short"])
    assert classifier.predict_proba([text])[0] == pytest.approx(np.array([40, 41, 1]) / 82)
    assert classifier.explain(text).terms == []


def test_repeating_a_word_does_not_sway_the_model():
    twice, often = TextClassifier().fit(*reviews()).predict_proba(["soup " * 2, "soup " * 60])
    assert often.tolist() == twice.tolist()
    assert often.max() < 0.9


@both_methods
@pytest.mark.parametrize(
    "odd",
    ["a\0b", "\ud800", "x" * 3_000_000, "!?" * 500_000, "ﷺ" * 50_000],
    ids=lambda odd: ascii(odd[:3]),
)
def test_odd_characters_and_huge_tokens_are_learned_and_classified(odd, refine):
    classifier = TextClassifier(refine=refine).fit([odd, "plain words"], ["odd", "plain"])
    assert classifier.predict([odd, "words"]).tolist() == ["odd", "plain"]
    assert classifier.explain(odd).label == "odd"
    assert 0 < len(classifier.top_features("odd")[0].feature) < 200


def test_a_text_with_very_many_features_has_finite_probabilities():
    texts, labels = synthetic(600)
    classifier = TextClassifier().fit(texts, labels)
    long_text = " ".join(text for text, label in zip(texts, labels, strict=True) if label == 1)
    assert classifier.predict_proba([long_text]).sum() == pytest.approx(1)
    assert np.isfinite(classifier.predict_log_proba([long_text])).all()


@both_methods
def test_one_class_and_a_class_with_one_row(refine):
    assert TextClassifier(refine=refine).fit(["x", "y"], ["a", "a"]).predict_proba(
        ["x"]
    ).tolist() == [[1]]
    texts, labels = reviews()
    classifier = TextClassifier(refine=refine).fit(
        [*texts, "invoice number wanted"], [*labels, "query"]
    )
    assert classifier.predict(["invoice number wanted"]).tolist() == ["query"]


def test_thousands_of_classes():
    labels = list(range(3000)) * 2
    texts = [f"item{label} common" for label in labels]
    assert TextClassifier().fit(texts, labels).score(texts[:200], labels[:200]) == 1


def test_limits_are_refused_by_name(monkeypatch):
    with pytest.raises(Error, match="limit is 65,535"):
        TextClassifier().fit(["x"] * 70_000, range(70_000))
    with pytest.raises(Error, match="weigh"):
        TextClassifier().fit(["x"], ["a"], sample_weight=[1e15])
    monkeypatch.setattr(packing, "MAX_TEXT_CHARACTERS", 10)
    with pytest.raises(Error, match="11 characters is over the limit"):
        TextClassifier().fit(["x" * 11], ["a"])


def test_a_class_with_no_texts_changes_nothing_for_the_others():
    texts, labels = synthetic(300)
    declared = TextClassifier().partial_fit(texts, labels, classes=[0, 1, 2, 3])
    expected = TextClassifier().partial_fit(texts, labels).predict_proba(texts)
    assert declared.predict_proba(texts)[:, :3] == pytest.approx(expected)
    assert (
        not declared.set_params(class_prior=[1] * 4)
        .partial_fit([], [])
        .predict_proba(texts)[:, 3]
        .any()
    )


@pytest.mark.parametrize("prior", [[9, 1], {"a": 9, "b": 1}])
def test_learning_a_class_that_the_prior_lacks_is_refused(prior):
    classifier = TextClassifier(class_prior=prior).fit(["x", "y"], ["a", "b"])
    with pytest.raises(Error, match="class_prior"):
        classifier.partial_fit(["z"], ["c"])
    assert classifier.predict_proba([""])[0] == pytest.approx([0.9, 0.1])


def test_a_pile_of_marks_on_one_letter_is_cut_short():
    classifier = TextClassifier().fit(["x" + "\u0301\u0316" * 100, "y"], ["pile", "plain"])
    assert classifier.explain("x" + "\u0301\u0316" * 500_000).terms[0].weight > 0
