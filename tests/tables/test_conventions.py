"""`TableClassifier` behaves as a scikit-learn estimator, and as `TextClassifier` does."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

import tallybayes as tb
from tests.support import file_bytes
from tests.tables.support import customers, every_model, fit, mixed

# The rest want gaps and words refused, or want scikit-learn's own wording in errors.
CHECKS = [
    "check_classifier_data_not_an_array",
    "check_classifiers_classes",
    "check_classifiers_one_label",
    "check_classifiers_train",
    "check_dict_unchanged",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_dont_overwrite_parameters",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimators_dtypes",
    "check_estimators_fit_returns_self",
    "check_estimators_overwrite_params",
    "check_estimators_pickle",
    "check_estimators_unfitted",
    "check_f_contiguous_array_estimator",
    "check_fit2d_1feature",
    "check_fit2d_1sample",
    "check_fit_check_is_fitted",
    "check_fit_idempotent",
    "check_fit_score_takes_y",
    "check_get_params_invariance",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_n_features_in",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_pipeline_consistency",
    "check_readonly_memmap_input",
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weights_list",
    "check_sample_weights_not_an_array",
    "check_sample_weights_not_overwritten",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
    "check_set_params",
    "check_valid_tag_types",
]


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("model", ["auto", "naive"])
def test_estimator_checks(model, check):
    assert getattr(estimator_checks, check)("TableClassifier", tb.TableClassifier(model)) is None


def test_the_parameters_and_their_defaults():
    unset = ["columns", "numeric", "ddof", "alpha", "prior_alpha", "class_prior", "n_jobs"]
    assert tb.TableClassifier().get_params() == {"model": "auto"} | dict.fromkeys(unset)
    assert is_classifier(tb.TableClassifier())


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"model": "multinomial"}, "model"),
        ({"columns": {"age": "integer"}}, "integer"),
        ({"columns": {"height": "number"}}, "height"),
        ({"columns": ["age"]}, "columns"),
        ({"numeric": "bins"}, "numeric"),
        ({"model": "tan", "alpha": 1}, "alpha"),
        ({"model": "aode", "ddof": 1}, "ddof"),
        ({"model": "kdb", "prior_alpha": 0}, "prior_alpha"),
        ({"model": "naive", "numeric": "normal"}, "numeric"),
        ({"model": "naive", "alpha": -1}, "alpha"),
        ({"model": "naive", "prior_alpha": np.nan}, "prior_alpha"),
        ({"model": "naive", "ddof": -1}, "ddof"),
        ({"class_prior": [1, 1]}, "class_prior"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_parameter_is_named_in_fit(parameters, message):
    classifier = tb.TableClassifier(**parameters)
    with pytest.raises(tb.Error, match=message):
        classifier.fit(*mixed(60))


def test_an_unfitted_classifier_says_so_in_both_dialects():
    classifier = tb.TableClassifier()
    for call in (lambda: classifier.predict([[1]]), classifier.blank):
        with pytest.raises(NotFittedError) as raised:
            call()
        assert isinstance(raised.value, tb.Error)
    assert not any(hasattr(classifier, name) for name in ("classes_", "columns_", "parents_"))


@every_model
def test_a_saved_or_pickled_model_is_the_same(setting, tmp_path):
    (X, y), (new, _) = customers(), customers("test")
    classifier = fit(X, y, columns={"support_calls": "category"}, **setting)
    expected = classifier.predict_proba(new)
    classifier.save(tmp_path / "model")
    for copy in (tb.load(tmp_path / "model"), pickle.loads(pickle.dumps(classifier))):
        assert (copy.predict_proba(new) == expected).all()
        assert (copy.columns_, copy.parents_) == (classifier.columns_, classifier.parents_)
        assert file_bytes(copy) == file_bytes(clone(copy).fit(X, y)) == file_bytes(classifier)


def test_it_is_searched_in_a_pipeline():
    X, y = mixed()
    pipeline = make_pipeline(FunctionTransformer(), tb.TableClassifier())
    blinkers = dict.fromkeys(["size", "age", "colour"], "ignore")
    grid = {"tableclassifier__columns": [blinkers, None]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, error_score="raise")
    assert search.fit(X, y).best_params_ == {"tableclassifier__columns": None}
    assert search.predict(X).shape == y.shape


def test_fitting_again_forgets_the_old_columns_and_leaves_the_data_alone():
    X, y = customers()
    assert file_bytes(fit(*mixed()).fit(X, y)) == file_bytes(fit(X, y))
    pd.testing.assert_frame_equal(X, customers()[0])


@every_model
def test_predictions_agree_with_each_other_and_ignore_the_other_rows(setting):
    X, y = mixed()
    classifier = fit(X, y, **setting)
    probabilities, predicted = classifier.predict_proba(X), classifier.predict(X)
    np.testing.assert_allclose(np.exp(classifier.predict_log_proba(X)), probabilities)
    assert predicted.tolist() == classifier.classes_[probabilities.argmax(axis=1)].tolist()
    assert classifier.score(X, y) == pytest.approx((predicted == y).mean())
    assert classifier.score(X[:2], [predicted[0], "other"], sample_weight=[3, 1]) == 0.75
    singly = [classifier.predict_proba(X[row : row + 1])[0] for row in range(20)]
    np.testing.assert_allclose(singly, probabilities[:20], atol=1e-12)
    assert hasattr(classifier, "predict_joint_log_proba") == (classifier.model == "naive")


def test_no_rows_give_no_predictions():
    X, y = customers()
    classifier = fit(X, y)
    for nothing in (X[:0], []):
        assert classifier.predict(nothing).shape == classifier.decide(nothing).shape == (0,)
        assert classifier.predict_proba(nothing).shape == (0, 2)


def test_an_array_of_another_width_is_refused():
    classifier = fit(np.arange(30.0).reshape(10, 3) ** 0.5, [0, 1] * 5)
    for width in (2, 4):
        with pytest.raises(tb.Error):
            classifier.predict(np.ones((1, width)))


def test_many_threads_can_predict_at_once():
    X, y = customers()
    expected, classifier = fit(X, y).predict_proba(X), fit(X, y)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(classifier.predict_proba, [X[at:] for at in range(0, 600, 25)]))
    for result in results:
        np.testing.assert_allclose(result, expected[-len(result) :], atol=1e-12)


@every_model
def test_a_class_prior_shifts_the_odds_by_its_ratio(setting):
    X, y = customers()
    plain = fit(X, y, **setting)
    no, yes = plain.class_count_
    for prior in ({"yes": 0.9, "no": 0.1}, [1, 9]):
        shifted = fit(X, y, class_prior=prior, **setting)
        shifts = np.diff(shifted.predict_log_proba(X) - plain.predict_log_proba(X))
        np.testing.assert_allclose(shifts, np.log(9 * no / yes), atol=1e-6)


def test_decide_weighs_costs_and_abstains():
    classifier = fit({"x": list("pqqq")}, ["ham", "spam", "spam", "spam"], model="naive")
    unseen = {"x": ["r"]}  # spam, with probability 0.75
    assert classifier.decide(unseen, costs=[[0, 2.9], [1, 0]]).tolist() == ["spam"]
    assert classifier.decide(unseen, costs={"ham": {"spam": 3.1}}).tolist() == ["ham"]
    assert classifier.decide({"x": ["r", "q"]}, min_confidence=0.8).tolist() == [None, "spam"]
