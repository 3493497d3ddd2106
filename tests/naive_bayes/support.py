"""Made-up rows for each of the five classes."""

import numpy as np
import pytest

from tallybayes import naive_bayes

COUNTING = ["MultinomialNB", "BernoulliNB", "ComplementNB"]

each_class = pytest.mark.parametrize(
    "make", [getattr(naive_bayes, name) for name in naive_bayes.__all__]
)


def rows_for(make, rows=60, features=4, classes=3, seed=0):
    """Every class has rows, and leans towards its own values."""
    generator = np.random.default_rng(seed)
    y = generator.permutation(rows) % classes
    centres = generator.uniform(0.2, 3, (classes, features))[y]
    is_gaussian = make.__name__ == "GaussianNB"
    return generator.normal(centres) if is_gaussian else generator.poisson(centres), y


def fitted_attributes(classifier):
    return [name for name in vars(classifier) if name.endswith("_") and name[0] != "_"]
