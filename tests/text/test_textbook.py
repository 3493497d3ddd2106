import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.lm import MLE
from nltk.lm.api import Smoothing
from nltk.lm.models import InterpolatedLanguageModel
from nltk.util import everygrams
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer

import tallybayes as tb
from tallybayes import Error, TextClassifier
from tests.support import columns_of, file_bytes, plain_kernels, reviews, synthetic

MANNING = (
    ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"],
    ["yes", "yes", "yes", "no"],
)
PEERS = {
    "multinomial": naive_bayes.MultinomialNB,
    "bernoulli": naive_bayes.BernoulliNB,
    "complement": naive_bayes.ComplementNB,
}
SETTINGS = [
    *({"model": model, "ngrams": 2} for model in (*PEERS, "log1p")),
    {"model": "multinomial", "binary": True, "unknown": "smooth", "alpha": 0},
    {"model": "multinomial", "smoothing": "good-turing", "min_count": 2},
    {"model": "multinomial", "smoothing": "interpolated", "ngrams": 2, "unknown": "smooth"},
    {"model": "multinomial", "smoothing": "katz", "ngrams": 3},
    {"model": "auto", "min_count": 2, "calibrate": False},
]

texts = st.lists(st.sampled_from(["a", "b", "c", "dd", "e", "!"]), max_size=9).map(" ".join)
rows = st.lists(st.tuples(texts, st.sampled_from("xyz")), max_size=10).map(
    lambda rows: [*rows, ("a b", "x"), ("a b", "y")]
)


def joint(classifier, text):
    return np.exp(classifier.predict_joint_log_proba([text])[0])


@pytest.mark.parametrize(
    ("model", "no", "yes"),
    [("multinomial", 8 / 59049, 81 / 268912), ("bernoulli", 16 / 729, 81 / 15625)],
)
def test_the_example_of_manning_raghavan_and_schuetze(model, no, yes):
    classifier = TextClassifier(model).fit(*MANNING)
    assert joint(classifier, "Chinese Chinese Chinese Tokyo Japan") == pytest.approx(
        [no, yes], rel=1e-12
    )


def test_the_skirt_and_the_wind_without_smoothing():
    clothes = TextClassifier("multinomial", alpha=0)
    clothes.fit(["trousers", "skirt"] * 2, ["boy", "boy", "girl", "girl"], [80, 3, 60, 90])
    assert joint(clothes, "skirt") / [83 / 233, 150 / 233] == pytest.approx([3 / 83, 90 / 150])
    assert clothes.predict_proba(["skirt"])[0, 1] == pytest.approx(90 / 93)
    weather = TextClassifier("multinomial", alpha=0)
    weather.fit(["sun", "cloud"] * 2, ["wind", "wind", "calm", "calm"], [1, 4, 49, 46])
    assert weather.predict_proba(["sun"])[0, 1] == pytest.approx(0.02)


@pytest.mark.parametrize("model", [*PEERS, "log1p"])
def test_no_smoothing_gives_the_limit_and_never_nan(model):
    classifier = TextClassifier(model, alpha=0).fit(["a", "b"], [0, 1])
    assert classifier.predict_proba(["a b"])[0] == pytest.approx([0.5, 0.5])
    assert classifier.predict_proba(["b"])[0, 1] == pytest.approx(2 / 3 if model == "log1p" else 1)


@given(
    rows,
    texts,
    st.sampled_from(list(PEERS)),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from([0.1, 1.0]),
)
def test_the_published_models_equal_scikit_learns(rows, text, model, ngrams, binary, alpha):
    (learned, labels), asked = columns_of(rows), [text + " a", "unknown"]
    weights = [1 + row % 3 / 2 for row in range(len(rows))]
    vectoriser = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, ngrams), binary=binary)
    theirs = PEERS[model](alpha=alpha).fit(vectoriser.fit_transform(learned), labels, weights)
    ours = TextClassifier(model, ngrams=ngrams, binary=binary, alpha=alpha).fit(
        learned, labels, weights
    )
    expected = theirs.predict_joint_log_proba(vectoriser.transform(asked))
    assert ours.predict_joint_log_proba(asked) == pytest.approx(expected, abs=1e-9)


def test_log1p_adds_votes():
    votes = (
        TextClassifier("log1p")
        .fit(*MANNING)
        .predict_joint_log_proba(["Chinese Tokyo Tokyo new"])[0]
    )
    no = math.log1p(1 / 4) + math.log1p(2 / 8) + 2 * math.log1p(2 / 3)
    yes = math.log1p(3 / 4) + math.log1p(6 / 8) + 2 * math.log1p(1 / 3)
    assert votes == pytest.approx([no, yes])


@given(
    rows,
    st.sampled_from(["good-turing", "interpolated", "katz"]),
    st.integers(1, 3),
    st.booleans(),
    st.integers(1, 2),
)
def test_every_smoother_gives_distributions_that_sum_to_one(
    rows, smoothing, ngrams, smooths, min_count
):
    parameters = {
        "ngrams": 1 if smoothing == "good-turing" else ngrams,
        "unknown": "smooth" if smooths else "skip",
    }
    classifier = TextClassifier(
        "multinomial", smoothing=smoothing, min_count=min_count, **parameters
    ).fit(*columns_of(rows))
    seen = " ".join(text for text, _ in rows).split()
    words = [word for word in set(seen) - {"!"} if seen.count(word) >= min_count] + [
        "new"
    ] * smooths
    for history in ["", *map(" ".join, itertools.product(["a", "b", "new"], repeat=2))]:
        following = np.array([joint(classifier, f"{history} {word}") for word in words]) / joint(
            classifier, history
        )
        assert (following > 0).all()
        assert following.sum(axis=0) == pytest.approx(1)


def test_interpolation_equals_nltks_with_a_fixed_mixture():
    learned, labels = synthetic(60, classes=2)
    pooled = MLE(1)
    pooled.fit([everygrams(text.split(), max_len=1) for text in learned], " ".join(learned).split())

    class HalfAndHalf(Smoothing):
        def unigram_score(self, word):
            return (self.counts.unigrams.freq(word) + pooled.score(word)) / 2

        def alpha_gamma(self, word, context):
            return self.counts[context].freq(word) / 2, 1 / 2

    theirs = InterpolatedLanguageModel(HalfAndHalf, 3, vocabulary=pooled.vocab)
    theirs.fit(
        everygrams(text.split(), max_len=3)
        for text, label in zip(learned, labels, strict=True)
        if label == 0
    )
    ours = TextClassifier("multinomial", smoothing="interpolated", ngrams=3).fit(learned, labels)
    for words in map(str.split, learned[:10]):
        expected = sum(
            math.log(theirs.score(word, words[max(0, n - 2) : n])) for n, word in enumerate(words)
        )
        found = ours.predict_joint_log_proba([" ".join(words)])[0, 0]
        assert found == pytest.approx(expected + math.log(labels.count(0) / 60))


@given(rows, rows, st.sampled_from(SETTINGS))
def test_learning_unlearning_and_merging_are_exact(first, second, parameters):
    def fitted(rows):
        return TextClassifier(**parameters).fit(*columns_of(rows))

    whole = file_bytes(fitted(first + second))
    assert file_bytes(fitted(second).partial_fit(*columns_of(first))) == whole
    assert file_bytes(tb.merge([fitted(first), fitted(second)])) == whole
    assert file_bytes(fitted(first + second).unlearn(*columns_of(second))) == file_bytes(
        fitted(first)
    )


@given(rows, texts, st.sampled_from(SETTINGS), st.booleans())
def test_explanations_add_up_and_plain_kernels_agree(rows, text, parameters, calibrate):
    def explained():
        return (
            TextClassifier(**parameters | {"calibrate": calibrate})
            .fit(*columns_of(rows))
            .explain(text + " New")
        )

    explanation = explained()
    assert explanation.baseline + sum(weight for _, weight in explanation.terms) == pytest.approx(
        explanation.score, abs=1e-8
    )
    with plain_kernels():
        assert explained() == explanation


@pytest.mark.parametrize("parameters", [*SETTINGS, {"min_count": 2, "refine": True}])
def test_a_saved_model_is_the_same_and_shows_its_words(parameters, tmp_path):
    classifier, (asked, labels) = TextClassifier(**parameters).fit(*reviews()), reviews("test")
    classifier.save(tmp_path / "model")
    loaded = tb.load(tmp_path / "model")
    assert loaded.get_params() == classifier.get_params()
    assert (loaded.predict_proba(asked) == classifier.predict_proba(asked)).all()
    assert loaded.score(asked, labels) > 0.9
    assert "了" in dict(loaded.top_features("bad", 200))
    assert loaded.predict_proba([""])[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("model", ["auto", "multinomial"])
def test_min_count_applies_when_deriving_so_a_word_can_become_common(model):
    classifier = TextClassifier(model, min_count=2).fit(["rare a", "a b", "b"], [0, 1, 1])
    assert classifier.explain("rare").terms == []
    assert classifier.partial_fit(["rare"], [0]).explain("rare").terms[0].feature == "rare"


def test_segmented_text_keeps_its_words_and_loses_its_punctuation():
    classifier = TextClassifier(
        "multinomial", tokenizer="whitespace", stop_words=["我们"], min_length=2
    )
    classifier.fit(["我们 很 喜欢 …… (e-mail) ，", "讨厌"], [1, 0])
    assert dict(classifier.top_features(1)).keys() == {"喜欢", "(e-mail)"}


def test_calibration_tames_a_textbook_models_overconfidence():
    (learned, labels), (asked, truth) = synthetic(1500), synthetic(1500, seed=1)

    def gap(calibrate):
        classifier = TextClassifier("multinomial", ngrams=2, calibrate=calibrate).fit(
            learned, labels
        )
        return classifier.predict_proba(asked).max(axis=1).mean() - classifier.score(asked, truth)

    assert abs(gap(True)) < 0.04 < 0.1 < gap(None)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"alpha": 1}, "alpha is for the textbook"),
        ({"model": "multinomial", "refine": True}, "refine is for"),
        ({"model": "multinomial", "alpha": -1}, "alpha must"),
        ({"model": "multinomial", "ngrams": 99}, "ngrams must"),
        ({"model": "multinomial", "smoothing": "katz", "alpha": 2}, "are for smoothing='lidstone'"),
        (
            {"model": "multinomial", "smoothing": "katz", "ngrams": 2, "binary": True},
            "binary cannot",
        ),
        ({"model": "bernoulli", "smoothing": "katz"}, "is for model='multinomial'"),
        ({"model": "log1p", "vocabulary_size": 9}, "vocabulary_size is for"),
    ],
)
def test_a_parameter_that_does_not_suit_the_model_is_refused(parameters, message):
    with pytest.raises(Error, match=message):
        TextClassifier(**parameters).fit(*MANNING)


def test_only_textbook_models_have_joint_probabilities():
    assert not hasattr(TextClassifier(), "predict_joint_log_proba")
    with pytest.raises(Error, match="only textbook models"):
        TextClassifier(refine=True).fit(*MANNING).set_params(model="log1p").predict_joint_log_proba(
            ["x"]
        )


def test_bernoulli_cannot_be_left_with_fewer_texts_than_have_a_word():
    with pytest.raises(Error, match="cannot unlearn"):
        TextClassifier("bernoulli").fit(["a", "a", "b"], [0, 0, 1]).unlearn(["!!"], [0])
