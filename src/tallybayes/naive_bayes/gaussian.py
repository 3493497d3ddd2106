"""`GaussianNB`."""

from typing import Any

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.matrices.gaussian import GaussianModel
from tallybayes.naive_bayes.base import NaiveBayes, fitted


def _class_prior(model: GaussianModel) -> Array:
    weights = model.state.weights
    return np.array(model.spec.priors or weights / (weights.sum() or 1))


class GaussianNB(NaiveBayes):
    """Naive Bayes for measurements, each normally distributed within a class.

    Parameters
    ----------
    priors : sequence or None
        The classes' shares, in the order of ``classes_``, summing to 1. By default, the data's.
    var_smoothing : float
        This part of the widest feature's variance is added to every variance.

    Examples
    --------
    >>> clf = GaussianNB().fit([[1.0], [1.2], [4.8], [5.1]], ["short", "short", "long", "long"])
    >>> clf.predict([[4.0]]).tolist()
    ['long']
    """

    _MODEL = GaussianModel

    class_prior_ = fitted(_class_prior, "Each class's probability before any evidence.")
    theta_ = fitted(lambda model: model.state.means, "The means, by class and feature.")
    var_ = fitted(lambda model: model.variances, "The variances, with ``epsilon_`` added.")
    epsilon_ = fitted(lambda model: model.epsilon, "What is added to every variance.")

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing
