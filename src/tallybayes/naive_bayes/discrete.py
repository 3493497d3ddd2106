"""The four classes that count."""

from typing import Any, ClassVar

from tallybayes.matrices.bernoulli import BernoulliModel
from tallybayes.matrices.categorical import CategoricalModel
from tallybayes.matrices.multinomial import ComplementModel, MultinomialModel
from tallybayes.naive_bayes.base import NaiveBayes, fitted


class _Discrete(NaiveBayes):
    _TAKES_NEGATIVE: ClassVar[bool] = False

    class_log_prior_ = fitted(lambda model: model.log_prior, "The log of each class's prior.")

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = not self._TAKES_NEGATIVE
        tags.classifier_tags.poor_score = True  # on the continuous data of scikit-learn's checks
        return tags


class _Counting(_Discrete):
    _TAKES_SPARSE = True

    feature_count_ = fitted(lambda model: model.state.cells, "The counts, by class and feature.")
    feature_log_prob_ = fitted(
        lambda model: model.log_likelihoods.values(), "The weights, by class and feature."
    )


class MultinomialNB(_Counting):
    """Naive Bayes for counts, such as those of words.

    Parameters
    ----------
    alpha : float or sequence
        Added to every count: one number, or one for each feature.
    force_alpha : bool
        ``False`` raises an ``alpha`` below 1e-10 to that, with a warning.
    fit_prior : bool
        ``False`` makes all classes equally likely beforehand.
    class_prior : sequence or None
        The classes' shares, in the order of ``classes_``. It overrides ``fit_prior``.

    Examples
    --------
    >>> MultinomialNB().fit([[3, 0], [0, 2]], ["ham", "spam"]).predict([[1, 4]]).tolist()
    ['spam']
    """

    _MODEL = MultinomialModel


class ComplementNB(_Counting):
    """Naive Bayes for counts that weighs each class by all the others, which suits rare classes.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`, but the prior counts only if there is a single class.
    norm : bool
        Scale each class's weights to sum to 1.
    """

    _MODEL = ComplementModel

    feature_all_ = fitted(lambda model: model.column_totals, "Each feature's count in all classes.")

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.norm = norm


class BernoulliNB(_Counting):
    """Naive Bayes for features that are present or absent.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    binarize : float or None
        A value above this is present. ``None`` takes values from 0 to 1 as they are.
    """

    _MODEL = BernoulliModel
    _TAKES_NEGATIVE = True

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.binarize = binarize


class CategoricalNB(_Discrete):
    """Naive Bayes for categories, numbered from 0 in each feature.

    A category beyond those that the model knows is left out of its row's evidence.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`, but ``alpha`` is one number.
    min_categories : int, sequence or None
        Smooth over at least so many categories: one number, or one for each feature.
    """

    _MODEL = CategoricalModel

    n_categories_ = fitted(lambda model: model.sizes, "Each feature's number of categories.")
    category_count_ = fitted(
        lambda model: model.by_feature(model.counts),
        "For each feature, the counts by class and category.",
    )
    feature_log_prob_ = fitted(
        lambda model: model.by_feature(model.log_likelihoods.values()),
        "For each feature, the log probabilities by class and category.",
    )

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.min_categories = min_categories

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags
