"""Learning, unlearning and merging give the counts of one fit. Equal files show it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tallybayes as tb
from tallybayes.text import examples
from tests.support import columns_of, file_bytes, labelled_rows, reviews, synthetic


def uncalibrated(rows):
    return tb.TextClassifier(calibrate=False).fit(*columns_of(rows))


@given(st.lists(labelled_rows, min_size=1, max_size=4), st.randoms())
def test_batches_and_merges_in_any_order_equal_one_fit(batches, random):
    whole = file_bytes(uncalibrated([row for batch in batches for row in batch]))
    random.shuffle(batches)
    learner = tb.TextClassifier(calibrate=False)
    for batch in batches:
        learner.partial_fit(*columns_of(batch))
    assert file_bytes(learner) == whole
    assert file_bytes(tb.merge(map(uncalibrated, batches))) == whole


@given(labelled_rows, labelled_rows)
def test_unlearning_leaves_no_trace_of_words_or_classes(kept, removed):
    classifier = uncalibrated(removed + kept).unlearn(*columns_of(removed))
    assert file_bytes(classifier) == file_bytes(uncalibrated(kept))


@given(labelled_rows, labelled_rows)
def test_learning_and_then_unlearning_restores_a_calibrated_model(rows, more):
    classifier = tb.TextClassifier().fit(*columns_of(rows))
    before = file_bytes(classifier)
    assert (
        file_bytes(classifier.partial_fit(*columns_of(more)).unlearn(*columns_of(more))) == before
    )


@pytest.mark.parametrize("refine", [False, True])
def test_threads_order_and_batches_never_show_in_a_model(refine, monkeypatch):
    texts, labels = synthetic(6000)
    texts, labels = texts + texts[:500], labels + labels[:500]
    alone = tb.TextClassifier(refine=refine, n_jobs=1).fit(texts, labels)
    monkeypatch.setattr(examples, "BATCH_CHARACTERS", 300_000)
    shared = tb.TextClassifier(refine=refine, n_jobs=5).fit(texts[::-1], labels[::-1])
    assert file_bytes(shared) == file_bytes(alone)
    assert (shared.predict_proba(texts) == alone.predict_proba(texts)).all()


def test_a_sample_weight_is_as_many_copies_and_zero_is_none():
    texts, labels = reviews()
    weights = [row % 3 for row in range(len(texts))]
    copies = [
        row
        for row, weight in zip(zip(texts, labels, strict=True), weights, strict=True)
        for _ in range(weight)
    ]
    weighted = tb.TextClassifier().fit(texts, labels, sample_weight=weights)
    assert file_bytes(weighted) == file_bytes(tb.TextClassifier().fit(*columns_of(copies)))


def test_fractional_weights_unlearn_exactly():
    classifier = tb.TextClassifier().fit(*reviews())
    before, more = file_bytes(classifier), (["new words", "and more"], ["good", "odd"])
    classifier.partial_fit(*more, sample_weight=[0.1, 1e-9]).unlearn(
        *more, sample_weight=[0.1, 1e-9]
    )
    assert file_bytes(classifier) == before


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["never seen"], ["good"]),
        (["Delicious food, carefully packed."], ["bad"]),
        (["Delicious food, carefully packed."] * 2, ["good"] * 2),
        (["Delicious food, carefully packed."], ["other"]),
        (["Delicious food, carefully packed.", "food"], ["good", "good"]),
        ([""] * 40, ["good"] * 40),
    ],
)
def test_unlearning_what_was_never_learned_is_refused_and_changes_nothing(texts, labels):
    classifier = tb.TextClassifier().fit(*reviews())
    before = file_bytes(classifier)
    with pytest.raises(tb.Error, match=r"cannot unlearn|no class"):
        classifier.unlearn(texts, labels)
    assert file_bytes(classifier) == before


def test_a_model_that_has_unlearned_everything_can_be_saved_and_learn_again(tmp_path):
    tb.TextClassifier().fit(*reviews()).unlearn(*reviews()).save(tmp_path / "empty")
    classifier = tb.load(tmp_path / "empty")
    with pytest.raises(tb.Error, match="not learned any"):
        classifier.predict(["food"])
    assert classifier.partial_fit(["x", "y"], [1, 2]).predict(["y"]).tolist() == [2]


def test_merging_is_refused_with_the_reason():
    def fitted(labels=("a", "b"), **parameters):
        return tb.TextClassifier(**parameters).fit(["x", "y"], labels)

    for other, reason in [
        (fitted(tokenizer="whitespace"), "differ in tokenizer"),
        (fitted(stop_words=["z"]), "differ in stop_words"),
        (fitted(refine=True), "refined model cannot merge"),
        (fitted([1, 2]), "one type"),
        (tb.TextClassifier(), "not fitted"),
    ]:
        with pytest.raises(tb.Error, match=reason):
            tb.merge([fitted(), other])


def test_a_refined_model_neither_learns_nor_unlearns():
    classifier = tb.TextClassifier(refine=True).fit(*reviews())
    for change in (classifier.partial_fit, classifier.unlearn):
        with pytest.raises(tb.Error, match="refined model cannot"):
            change(*reviews())


@pytest.mark.parametrize("min_count", [1, 3])
@pytest.mark.parametrize("classes", [2, 5])
def test_a_few_texts_are_scored_alike_before_and_after_all_weights_are_derived(classes, min_count):
    texts, labels = synthetic(3000, classes, words=150)
    classifier = tb.TextClassifier(min_count=min_count).partial_fit(texts, labels)
    few = [texts[0], "", "never seen"]
    before = classifier.predict_proba(few).tolist(), classifier.explain(few[0])
    assert "scorer" not in vars(classifier._fitted())
    classifier.predict(texts)
    assert "scorer" in vars(classifier._fitted())
    assert (classifier.predict_proba(few).tolist(), classifier.explain(few[0])) == before
