"""scikit-learn's own checks and tests, run on our classes."""

import inspect
import sys

import pytest
from sklearn import naive_bayes as theirs
from sklearn.utils import estimator_checks

from tallybayes import naive_bayes as ours
from tests.support import spawn

CLASSIFIERS = [getattr(ours, name)() for name in ours.__all__]

_THEIR_TESTS = """
import sys, pytest, sklearn.naive_bayes as theirs, tallybayes.naive_bayes as ours
for name in ours.__all__:
    setattr(theirs, name, getattr(ours, name))
status = pytest.main(["--pyargs", "sklearn.tests.test_naive_bayes", *sys.argv[1:]])
assert sys.modules["sklearn.tests.test_naive_bayes"].GaussianNB is ours.GaussianNB
sys.exit(status)
"""
_CALLING_PRIVATE_NAMES = [
    "test_gnb_check_update_with_no_data",
    "test_alpha_vector",
    "test_check_alpha",
]


@estimator_checks.parametrize_with_checks(CLASSIFIERS)
@pytest.mark.filterwarnings("ignore:categories should be whole numbers")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_the_names_of_columns_are_checked(classifier):
    estimator_checks.check_dataframe_column_names_consistency(type(classifier).__name__, classifier)


@pytest.mark.parametrize("name", ours.__all__)
def test_the_parameters_are_the_same(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(parameter.name, parameter.kind, parameter.default) for parameter in found]

    assert parameters(ours) == parameters(theirs)


def test_scikit_learns_own_tests_pass(tmp_path):
    chosen = f"not ({' or '.join(_CALLING_PRIVATE_NAMES)})"
    options = ("-q", "-p", "no:cacheprovider", "-k", chosen)
    done = spawn(sys.executable, "-c", _THEIR_TESTS, *options, cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " passed" in done.stdout
