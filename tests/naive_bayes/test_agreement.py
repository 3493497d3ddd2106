"""The drop-ins give scikit-learn's answers."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes as theirs

from tallybayes import naive_bayes as ours
from tests.naive_bayes.support import COUNTING, each_class, fitted_attributes, rows_for

METHODS = ["predict_joint_log_proba", "predict_log_proba", "predict_proba"]


def assert_same(mine, peer, X, tolerance=1e-9):
    for name in fitted_attributes(peer):
        found, expected = getattr(mine, name), getattr(peer, name)
        if name in ("classes_", "feature_names_in_"):
            assert repr(found.tolist()) == repr(expected.tolist())
            continue
        if isinstance(expected, list):
            found, expected = np.hstack(found), np.hstack(expected)
        assert_allclose(found, expected, tolerance, tolerance, err_msg=name)
    for method in METHODS:
        assert_allclose(getattr(mine, method)(X), getattr(peer, method)(X), tolerance, tolerance)
    ordered = np.sort(peer.predict_proba(X), axis=1)
    is_clear = ordered[:, -1] - ordered[:, -2:-1].sum(axis=1) > 1e-6
    assert_array_equal(mine.predict(X)[is_clear], peer.predict(X)[is_clear])


def both(make, **parameters):
    return make(**parameters), getattr(theirs, make.__name__)(**parameters)


def parameters_of(make, features, classes):
    shares = np.arange(1, classes + 1) / (classes * (classes + 1) / 2)
    prior, amounts = st.sampled_from([None, shares]), st.floats(0.01, 5)
    choices = {
        "priors": prior,
        "class_prior": prior,
        "var_smoothing": st.sampled_from([1e-9, 0.1]),
        "alpha": amounts,
        "binarize": st.sampled_from([0.0, 0.5, 1, 2.5]),
        "min_categories": st.sampled_from([None, 12, list(range(5, features + 5))]),
    }
    if make.__name__ in ("MultinomialNB", "ComplementNB"):
        choices["alpha"] |= st.lists(amounts, min_size=features, max_size=features).map(np.array)
    return st.fixed_dictionaries(
        {name: choices.get(name, st.booleans()) for name in make().get_params()}
    )


@each_class
@given(data=st.data(), seed=st.integers(0, 999), features=st.integers(2, 6))
def test_any_parameters_give_the_same_model(make, data, seed, features):
    classes = data.draw(st.sampled_from([1, 2, 3, 13]))
    X, y = rows_for(make, 4 * classes + seed % 20, features, classes, seed)
    parameters = data.draw(parameters_of(make, features, classes))
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(y)) if seed % 2 else None
    if weights is not None and make is ours.GaussianNB:
        parameters["var_smoothing"] = 0  # its ``epsilon_`` heeds the weights
    if make.__name__ in COUNTING:
        X = data.draw(st.sampled_from([np.array, sparse.csr_array, sparse.csc_matrix]))(X)
    assert_same(*(model.fit(X, y, weights) for model in both(make, **parameters)), X)


@each_class
@given(seed=st.integers(0, 999), cuts=st.sets(st.integers(1, 29), max_size=6))
def test_batches_give_the_model_of_one_fit(make, seed, cuts):
    X, y = rows_for(make, 30, seed=seed)
    mine, peer = both(make)
    for rows in np.split(np.arange(30), sorted(cuts)):
        mine.partial_fit(X[rows], y[rows], classes=y)
    assert_same(mine, peer.fit(X, y), X)


@each_class
@pytest.mark.parametrize("shape", [(30_000, 40, 3), (500, 701, 30)])
def test_a_matrix_of_many_chunks_gives_the_same_model(make, shape):
    X, y = rows_for(make, *shape)
    for rows in [X, sparse.csr_array(X)] if make.__name__ in COUNTING else [X]:
        assert_same(*(model.fit(rows, y) for model in both(make)), rows)


def _named(X):
    return {f"column {number}": column for number, column in enumerate(X.T)}


CONTAINERS = {
    "list": np.ndarray.tolist,
    "by columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "booleans": lambda X: X > 1,
    "uint64": lambda X: X.astype(np.uint64),
    "pandas": lambda X: pd.DataFrame(_named(X)),
    "pandas, unnamed": pd.DataFrame,
    "pandas, nullable": lambda X: pd.DataFrame(_named(X), dtype="Int64"),
    "polars": lambda X: pl.DataFrame(_named(X)),
    "arrow": lambda X: pa.table(_named(X)),
}


@each_class
@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_gives_the_same_model(make, container):
    X, y = rows_for(ours.MultinomialNB)
    X = CONTAINERS[container](X)
    assert_same(*(model.fit(X, y) for model in both(make)), X)


@pytest.mark.parametrize(
    "labels",
    [
        [-5, 70_000, 3],
        [True, False, True],
        [2.0, 1.0, 7.0],
        ["not spam", "垃圾", "1"],
        np.array([9, 200, 4], np.uint8),
        np.array(["b", "a", "c"], object),
    ],
    ids=repr,
)
def test_labels_come_back_as_given(labels):
    X, y = rows_for(ours.GaussianNB, 3000)
    y = np.minimum(y, 1)
    y[1] = 2  # too rare for a sample of the labels to hold it
    given = [labels[place] for place in y] if isinstance(labels, list) else labels[y]
    for y in (given, np.asarray(given), pd.Series(given)):
        mine, peer = (model.fit(X, y) for model in both(ours.GaussianNB))
        assert_same(mine, peer, X)
        assert mine.score(X, y, np.arange(3000)) == pytest.approx(peer.score(X, y, np.arange(3000)))
