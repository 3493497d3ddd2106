"""Drop-ins for the five classes of ``sklearn.naive_bayes``."""

from tallybayes.naive_bayes.discrete import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB
from tallybayes.naive_bayes.gaussian import GaussianNB

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"]
