"""Input on which other libraries go wrong, and input that must be refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import NotFittedError

import tallybayes as tb
from tallybayes.naive_bayes import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MultinomialNB,
)
from tests.naive_bayes.support import each_class, rows_for
from tests.support import file_bytes, plain_kernels, unaligned

DISCRETE = [MultinomialNB, BernoulliNB, ComplementNB, CategoricalNB]


def column(values):
    return np.array(values, float)[:, None]


@each_class
def test_an_undeclared_class_is_refused(make):
    classifier = make().partial_fit([[0, 1], [1, 0]], ["a", "b"], classes=["a", "b"])
    before = file_bytes(classifier)
    with pytest.raises(tb.Error, match=r"\['c'\]"):
        classifier.partial_fit([[1, 1]], ["c"])
    assert file_bytes(classifier) == before


@pytest.mark.parametrize("constant", [3, 0.1])
def test_a_constant_column_gives_the_prior(constant):
    classifier = GaussianNB().fit(column([constant] * 3), ["a", "b", "b"])
    assert_allclose(classifier.predict_proba(column([constant, 9])), [[1 / 3, 2 / 3]] * 2)


@pytest.mark.parametrize("smoothing", [1e-9, 0])
def test_a_class_that_is_always_at_one_value_wins_there(smoothing):
    classifier = GaussianNB(var_smoothing=smoothing).fit(column([1, 1, 0, 2, 3]), list("aabbb"))
    assert classifier.predict_proba([[1]])[0, 0] > 0.999
    assert classifier.predict([[1.1]]) == ["b"]


@pytest.mark.parametrize("batch", [1, 4])
def test_a_batch_on_another_scale_gives_the_variances_of_one_fit(batch):
    X, y = column([0, 1, 5, 6, 1e5, -1e5, 1e5, -1e5]), [0, 0, 1, 1] * 2
    classifier = GaussianNB()
    for start in range(0, 8, batch):
        classifier.partial_fit(X[start : start + batch], y[start : start + batch], [0, 1])
        assert np.isfinite(classifier.predict_proba(X)).all()
    assert_allclose(classifier.var_, GaussianNB().fit(X, y).var_, 1e-12)


def test_single_precision_far_from_zero_keeps_its_variance():
    X = np.random.default_rng(0).normal(1000, 1, (400_000, 2)).astype(np.float32)
    assert_allclose(GaussianNB().fit(X, np.zeros(len(X))).var_[0], X.var(0, np.float64), 1e-8)


@pytest.mark.parametrize("outlier", [1e2, 1e4, 1e6, 1e8, 1e12])
def test_unlearning_an_outlier_is_right_or_refused(outlier):
    X, y = rows_for(GaussianNB, features=1)
    classifier = GaussianNB().fit(X, y)
    expected = classifier.var_
    before = file_bytes(classifier.partial_fit([[outlier]], [0]))
    if outlier < 1e5:
        assert_allclose(classifier.unlearn([[outlier]], [0]).var_, expected, 1e-6)
    else:
        with pytest.raises(tb.Error, match="fit the model again"):
            classifier.unlearn([[outlier]], [0])
        assert file_bytes(classifier) == before


def test_precision_cannot_be_lost_a_little_at_a_time():
    X, y = rows_for(GaussianNB, features=1)
    classifier = GaussianNB().fit(X, y).partial_fit(column([1e9, 1e6, 1e3]), [0] * 3)
    classifier.unlearn([[1e9]], [0])
    with pytest.raises(tb.Error, match="fit the model again"):
        classifier.unlearn([[1e6]], [0])


@pytest.mark.parametrize("unseen", [2, 10**15, 1e300])
def test_an_unseen_category_is_skipped(unseen):
    X, y = np.array([[0, 0], [1, 1], [1, 0]]), [0, 1, 1]
    expected = CategoricalNB().fit(X[:, 1:], y).predict_proba([[1]])
    assert_allclose(CategoricalNB().fit(X, y).predict_proba([[unseen, 1]]), expected)


def test_fractions_are_never_silently_one_category():
    with pytest.raises(tb.Error, match="whole numbers"):
        CategoricalNB().fit(column([0.1, 0.9] * 20), [0, 1] * 20)
    with pytest.warns(UserWarning, match="rounded down"):
        classifier = CategoricalNB().fit(column(np.arange(20) / 10), [0] * 10 + [1] * 10)
    with pytest.warns(UserWarning, match="rounded down"):
        assert classifier.predict([[1.5]]) == [1]


@pytest.mark.parametrize("category", [10**12, 2**63 - 1, 1e300])
def test_a_huge_category_is_refused_before_it_fills_memory(category):
    with pytest.raises(tb.Error, match="too many"):
        CategoricalNB().fit([[0], [category]], [0, 1])


@pytest.mark.parametrize("make", DISCRETE)
def test_no_smoothing_gives_certainty(make):
    classifier = make(alpha=0).fit(np.eye(2), [0, 1])
    assert classifier.predict_proba([[0, 1], [1, 1]]).tolist() == [[0, 1], [0.5, 0.5]]
    assert not np.isnan(classifier.predict_joint_log_proba([[0, 1], [1, 1]])).any()
    assert classifier.explain([0, 1])[:3] == (1, 1, None)


@pytest.mark.parametrize("make", DISCRETE)
@pytest.mark.parametrize("seed", range(5))
def test_no_smoothing_is_the_limit_of_little(make, seed):
    X, y = rows_for(make, 6, 8, seed=seed)
    asked = rows_for(make, 30, 8, seed=seed + 1)[0]
    none, little = (make(alpha=alpha).partial_fit(X, y, range(4)) for alpha in (0, 1e-100))
    assert_allclose(none.predict_proba(asked), little.predict_proba(asked), atol=1e-9)


@each_class
def test_800_columns_do_not_underflow(make):
    X, y = rows_for(make, features=800)
    assert_allclose(make().fit(X, y).predict_proba(X[::-1]).sum(axis=1), 1)


@pytest.mark.parametrize("make", [MultinomialNB, CategoricalNB])
def test_a_row_without_evidence_gives_the_prior(make):
    classifier, row = make().fit([[1], [1], [3]], list("abb")), [9 * (make is CategoricalNB)]
    assert_allclose(classifier.predict_proba([row]), [[1 / 3, 2 / 3]])
    assert classifier.explain(row).terms == []


@each_class
@pytest.mark.parametrize(
    ("X", "y", "weights"),
    [
        ([[1, np.nan]], [0], None),
        ([[1, np.inf]], [0], None),
        ([[1, 1], [1, np.nan]], [0, 1], [1, 0]),
        ([[1, "x"]], [0], None),
        ([[1, None]], [0], None),
        ([[1, {}]], [0], None),
        ([[1, 1], [1]], [0, 1], None),
        ([1, 1], [0, 1], None),
        (np.empty((0, 2)), [], None),
        ([[1, 1]], [0, 1], None),
        ([[1, 1]], None, None),
        ([[1, 1]], [0.5], None),
        ([[1, 1]], [None], None),
        ([[1, 1], [0, 0]], [1, "1"], None),
        ([[1, 1], [0, 0]], np.array([1, "1"], object), None),
        ([[1, 1]], [0], [-1]),
        ([[1, 1]], [0], [np.inf]),
        ([[1, 1]], [0], [1, 1]),
        (pd.DataFrame({"a": [1], "b": [np.nan]}), [0], None),
    ],
)
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_refused_call_changes_nothing(make, X, y, weights):
    classifier = make().fit(*rows_for(make, features=2))
    before = file_bytes(classifier)
    for method in (classifier.fit, classifier.partial_fit, classifier.unlearn):
        with pytest.raises(tb.Error):
            method(X, y, sample_weight=weights)
    assert file_bytes(classifier) == before


@each_class
@pytest.mark.parametrize("row", [[1, np.nan], [-np.inf, 1], [1], [1, 1, 1], ["x", 1]])
def test_a_bad_row_is_not_predicted(make, row):
    with pytest.raises(tb.Error):
        make().fit(*rows_for(make, features=2)).predict([row])


@pytest.mark.parametrize(
    "classifier",
    [
        GaussianNB(var_smoothing=-1),
        GaussianNB(priors="ab"),
        MultinomialNB(alpha=np.nan),
        MultinomialNB(alpha=None),
        MultinomialNB(alpha=[1, 1, 1]),
        MultinomialNB(alpha=[1, -1]),
        MultinomialNB(class_prior=[0, 0]),
        ComplementNB(norm="yes"),
        BernoulliNB(binarize=-1),
        BernoulliNB(binarize=None),
        CategoricalNB(alpha=[1, 1]),
        CategoricalNB(min_categories=1.5),
        CategoricalNB(min_categories=[2]),
        CategoricalNB(min_categories=10**12),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_refused_by_fit(classifier):
    with pytest.raises(tb.Error):
        classifier.fit([[0, 2], [1, 0]], [0, 1])
    with pytest.raises(NotFittedError):
        classifier.predict([[0, 1]])


def test_bernoulli_smooths_each_feature_by_its_own_alpha():
    classifier = BernoulliNB(alpha=[1, 2]).fit([[1, 0], [0, 1], [1, 1]], [0, 1, 1])
    assert_allclose(np.exp(classifier.feature_log_prob_), [[2 / 3, 2 / 5], [2 / 4, 4 / 6]])


def test_a_class_of_vanishing_weight_keeps_its_mean():
    classifier = GaussianNB().fit(column([1, 5, 7]), [0, 1, 1], [1e-320, 1, 1])
    assert classifier.theta_.tolist() == [[1], [6]]


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(tb.Error, match="too large"):
        GaussianNB().fit(column([0, 1e200]), [0, 0])
    with pytest.raises(tb.Error, match="too large"):
        GaussianNB().fit(column([0, 1e200]), [0, 1])
    with pytest.raises(tb.Error, match="too large"):
        GaussianNB().fit(column([0, 1]), [0, 1]).predict([[1e200]])


@pytest.mark.parametrize("classes", [2, 13])
@pytest.mark.parametrize(("array", "index"), [("indices", -1), ("indices", 4), ("indptr", 999)])
def test_a_sparse_index_out_of_range_is_refused(classes, array, index):
    X, y = rows_for(MultinomialNB, classes=classes)
    classifier, damaged = MultinomialNB().fit(X, y), sparse.csr_array(X)
    getattr(damaged, array)[5] = index
    with pytest.raises(tb.Error, match="damaged"):
        classifier.predict(damaged)
    with pytest.raises(tb.Error, match="damaged"):
        classifier.fit(damaged, y)


def test_a_fitted_attribute_cannot_be_changed_to_no_effect():
    classifier = GaussianNB().fit(*rows_for(GaussianNB))
    with pytest.raises(ValueError, match="read-only"):
        classifier.theta_[0] = 0
    with pytest.raises(AttributeError):
        classifier.theta_ = 0


@pytest.mark.parametrize("odd", [unaligned, lambda a: a.astype(a.dtype.newbyteorder())])
def test_arrays_may_lie_anywhere_in_memory_and_have_any_byte_order(odd):
    X, y, weights = sparse.csr_array(np.eye(4) + 1), [0, 0, 1, 1], np.arange(1.0, 5.0)
    expected = MultinomialNB().fit(X, y, weights).predict_proba(X)
    X.data, X.indices, X.indptr = map(odd, (X.data, X.indices, X.indptr))
    with plain_kernels():
        assert_allclose(MultinomialNB().fit(X, y, odd(weights)).predict_proba(X), expected)
    assert_allclose(MultinomialNB().fit(X, y, odd(weights)).predict_proba(X), expected)


@pytest.mark.parametrize("shape", [(3_000, 1_000), (3, 1_000_000), (1_000_000, 3)])
def test_a_large_matrix_stored_by_column_gives_just_what_one_by_row_does(shape):
    random = np.random.default_rng(0)
    by_row = sparse.csr_array(random.random(shape) * (random.random(shape) < 0.2))
    by_column, y = by_row.tocsc(), np.arange(shape[0]) % 2
    expected = MultinomialNB().fit(by_row, y).predict_log_proba(by_row)
    model = MultinomialNB().fit(by_column, y)
    assert np.array_equal(model.predict_log_proba(by_column), expected)
    by_column.indices[-1] = shape[0]
    with pytest.raises(tb.Error, match="damaged"):
        model.predict(by_column)
