"""What scikit-learn's tools, and Dask's, expect of both classifiers."""

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import tallybayes as tb
from tests.support import reviews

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
