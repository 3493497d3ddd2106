"""What scikit-learn's tools, and Dask's, expect of the classifiers."""

import dask.bag
import dask.dataframe
import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier

import tallybayes as tb
from tallybayes.naive_bayes import MultinomialNB
from tests.support import file_bytes, reviews

TEXTS, LABELS = reviews()
X, Y = pd.DataFrame({"text": TEXTS}), np.array(LABELS)

both = pytest.mark.parametrize(
    "classifier", [tb.TextClassifier("multinomial"), tb.TableClassifier("naive")], ids=repr
)


@both
def test_joint_probabilities_of_a_dask_frame_are_lazy(classifier):
    fitted = clone(classifier).fit(X, Y)
    lazy = fitted.predict_joint_log_proba(dask.dataframe.from_pandas(X, npartitions=3))
    assert (lazy.npartitions, list(lazy.columns)) == (3, ["bad", "good"])
    np.testing.assert_allclose(lazy.compute(scheduler="sync"), fitted.predict_joint_log_proba(X))


def test_joint_probabilities_of_a_bag_are_lazy():
    fitted = tb.TextClassifier("multinomial").fit(TEXTS, LABELS)
    lazy = fitted.predict_joint_log_proba(dask.bag.from_sequence(TEXTS, npartitions=3))
    assert lazy.compute(scheduler="sync") == fitted.predict_joint_log_proba(TEXTS).tolist()


@both
def test_a_default_model_has_no_joint_probabilities_whatever_is_set_later(classifier):
    fitted = type(classifier)().fit(X, Y).set_params(model=classifier.model)
    with pytest.raises(tb.Error):
        fitted.predict_joint_log_proba(X)


@pytest.mark.parametrize(
    ("parent", "fixed", "rows"),
    [
        (tb.TextClassifier, {"model": "bernoulli"}, X),
        (tb.TableClassifier, {"model": "naive"}, X),
        (MultinomialNB, {"alpha": 0.5}, np.eye(len(Y))),
    ],
)
def test_a_subclass_may_add_parameters_and_fix_others(parent, fixed, rows):
    class Child(parent):
        def __init__(self, norm="l2"):
            super().__init__(**fixed)
            self.norm = norm

    assert file_bytes(clone(Child()).fit(rows, Y)) == file_bytes(parent(**fixed).fit(rows, Y))


@both
@pytest.mark.parametrize("name", ["classes_", "class_count_"])
def test_a_fitted_attribute_cannot_change_the_model(classifier, name):
    values = getattr(clone(classifier).fit(X, Y), name)
    with pytest.raises(ValueError, match="read-only"):
        values[0] = 7


@both
@pytest.mark.parametrize("scale", [1, 1e-6, 1e-12])
def test_the_score_is_the_weighted_accuracy_at_any_scale(classifier, scale):
    fitted, truth = clone(classifier).fit(X, Y), np.sort(Y)
    weights = scale * np.arange(len(Y)) ** 2 / len(Y) ** 2
    expected = accuracy_score(truth, fitted.predict(X), sample_weight=weights)
    assert fitted.score(X, truth, weights) == pytest.approx(expected, rel=1e-12)


@both
@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: BaggingClassifier(inner, 3, random_state=0),
        lambda inner: CalibratedClassifierCV(inner, cv=2),
        lambda inner: VotingClassifier([("only", inner)], voting="soft"),
        FixedThresholdClassifier,
        OneVsRestClassifier,
    ],
)
def test_it_works_inside_a_meta_estimator(classifier, wrap):
    assert wrap(clone(classifier)).fit(X, Y).score(X, Y) > 0.9


@both
def test_sample_weights_are_routed(classifier):
    weights = 1 + np.arange(len(Y)) % 3
    with config_context(enable_metadata_routing=True):
        inner = clone(classifier).set_fit_request(sample_weight=True)
        search = GridSearchCV(inner.set_score_request(sample_weight=True), {}, cv=2)
        search.fit(X, Y, sample_weight=weights)
    assert search.best_estimator_.class_count_.sum() == weights.sum()


@both
def test_a_model_in_read_only_memory_predicts_and_learns(classifier, tmp_path):
    joblib.dump(fitted := clone(classifier).fit(X, Y), tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert (mapped.predict_proba(X) == fitted.predict_proba(X)).all()
    assert file_bytes(mapped.partial_fit(X, Y)) == file_bytes(fitted.partial_fit(X, Y))
