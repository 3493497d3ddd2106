import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes import Error, TextClassifier
from tests import reference
from tests.support import columns_of, labelled_rows, reviews, tricky_texts


@given(labelled_rows, tricky_texts, st.booleans())
def test_terms_add_up_to_the_score_and_stand_in_the_text(rows, extra, refine):
    classifier, text = TextClassifier(refine=refine).fit(*columns_of(rows)), rows[0][0] + extra
    explanation, probabilities = (
        classifier.explain(text),
        np.sort(classifier.predict_proba([text])[0]),
    )
    assert explanation.label == classifier.predict([text])[0]
    assert explanation.probability == probabilities[-1]
    weights = sum(term.weight for term in explanation.terms)
    assert explanation.baseline + weights == pytest.approx(explanation.score, abs=1e-9)
    assert [text[start:end] for start, end in explanation.spans] == [
        term.feature for term in explanation.terms
    ]
    if len(probabilities) > 1:
        assert explanation.score == pytest.approx(
            math.log(probabilities[-1] / probabilities[-2]), abs=1e-9
        )


def test_words_are_shown_as_written_and_on_their_own_side():
    explanation = (
        TextClassifier().fit(*reviews()).explain("ＲＵＤＥ, Slow and Greasy, 不推荐 but Delicious")
    )
    weights = dict(explanation.terms)
    assert (explanation.label, explanation.rival) == ("bad", "good")
    assert min(weights["ＲＵＤＥ"], weights["Greasy"], weights["不推荐"]) > 0 > weights["Delicious"]


@given(tricky_texts)
def test_every_feature_of_a_model_can_be_spelled(text):
    def spelled(feature):
        return (feature if isinstance(feature, str) else "".join(feature)).replace(" ", "")

    classifier = TextClassifier().fit([text, ""], ["a", "b"])
    found = [term.feature.replace(" ", "") for term in classifier.top_features("a", 1000)]
    assert sorted(found) == sorted(map(spelled, reference.features(text)))


@pytest.mark.parametrize("refine", [False, True])
def test_top_features_are_the_strongest_for_the_class(refine):
    classifier = TextClassifier(refine=refine).fit(*reviews())
    everything = classifier.top_features("good", 10_000)
    assert classifier.top_features("good", 5) == everything[:5]
    assert [term.weight for term in everything] == sorted(
        (term.weight for term in everything), reverse=True
    )
    assert {"很喜欢", "not bad", "<s> great", "wonde*"} <= dict(everything).keys()
    assert "rude" not in dict(everything)
    with pytest.raises(Error, match="no class 'fine'"):
        classifier.top_features("fine")
