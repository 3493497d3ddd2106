"""What `TextClassifier` and `TableClassifier` share."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, partial
from inspect import signature
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError

from tallybayes import modelfile, models
from tallybayes.core import decisions, labels
from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Term
from tallybayes.core.labels import Classes, Label
from tallybayes.core.probabilities import log_softmax
from tallybayes.core.threads import thread_count
from tallybayes.estimators.collections import Batches, in_turn, is_collection, job_of, lazily
from tallybayes.estimators.inputs import as_list
from tallybayes.files import PathLike

if TYPE_CHECKING:
    from tallybayes.tables.model import TableModel
    from tallybayes.text.model import TextModel

Model = TypeVar("Model", "TextModel", "TableModel")
Labels = Iterable[Label]
SampleWeights = Iterable[float] | None

CHANGED = "the parameters have changed since the model was fitted: call fit again"


class UnfittedError(Error, NotFittedError):
    """The classifier has not learned anything yet."""


def read_only(value: Any) -> Any:
    """For a fitted attribute, which shares its memory with a model that must never change."""
    if isinstance(value, list):
        return list(map(read_only, value))
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def own_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """Those of our class. `get_params` has a subclass's instead, which may be more or fewer."""
    kind: type = type(estimator)
    return {name: getattr(estimator, name) for name in _parameter_names(kind)}


@cache
def _parameter_names(kind: type) -> tuple[str, ...]:
    ours = next(base for base in kind.__mro__ if base.__module__.startswith("tallybayes."))
    return tuple(signature(ours).parameters)


def _labels(model: models.Model, inputs: models.Inputs, n_jobs: int | None) -> Array:
    return labels.as_array(model.classes).take(model.likeliest(inputs, n_jobs))


def _log_probabilities(model: models.Model, inputs: models.Inputs, n_jobs: int | None) -> Array:
    return log_softmax(model.logits(inputs, n_jobs))


def _decisions(
    costs: Any, min_confidence: Any, model: models.Model, inputs: models.Inputs, n_jobs: int | None
) -> Array:
    probabilities = model.probabilities(inputs, n_jobs)
    choices = decisions.decide(probabilities, model.classes, costs, min_confidence)
    return decisions.labels_of(choices, model.classes)


class Classifier(ClassifierMixin, BaseEstimator, Generic[Model], metaclass=ABCMeta):
    n_jobs: int | None
    _learned: tuple[Model, Array]
    # Plain functions, so that they can go to a cluster's workers without the classifier.
    _inputs: Callable[[Any], models.Inputs]
    _read_batches: Batches
    _read_to_score: Batches  # with the weights as they were given

    def fit(self, X: Any, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Learn these rows, and forget any others."""
        if is_collection(X):
            job = job_of(self._read_batches, X, y, sample_weight)
            return self._become(cast(Model, job.fit(self._spec(), self.n_jobs)))
        return self._become(self._train(X, y, sample_weight))

    def partial_fit(
        self, X: Any, y: Labels, classes: Labels | None = None, sample_weight: SampleWeights = None
    ) -> Self:
        """Learn more rows, and keep the calibration.

        New words, categories and classes are welcome. ``classes`` is optional, and lists classes
        ahead of their first row; until then their probability is 0.
        """
        ahead = () if classes is None else labels.encode_labels(as_list(classes, "classes"))[0]
        if not self.__sklearn_is_fitted__():
            return self._become(self._start(X, y, sample_weight, ahead))
        model = self._unchanged().with_classes(ahead)
        if is_collection(X):
            job = job_of(self._read_batches, X, y, sample_weight)
            return self._become(cast(Model, job.learn(model)))
        return self._become(model.learn(self._batches(X, y, sample_weight), self.n_jobs))

    def unlearn(self, X: Any, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Exactly reverse the learning of these rows, and keep the calibration."""
        return self._become(self._fitted().unlearn(self._batches(X, y, sample_weight), self.n_jobs))

    def recalibrate(self, X: Any, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Refit the probabilities on rows that the model has not learned."""
        batches = self._batches(X, y, sample_weight)
        return self._become(models.recalibrate(self._fitted(), batches, self.n_jobs))

    def blank(self) -> Self:
        """A classifier like this one that has no rows yet. What it learns merges with this one."""
        return clone(self)._become(self._fitted().blank())

    def predict(self, X: Any) -> Any:
        """The likeliest label of each row."""
        if is_collection(X):
            return self._answer(X, _labels)
        model, classes = self._state()
        return classes.take(model.likeliest(self._inputs(X), self.n_jobs))

    def predict_proba(self, X: Any) -> Any:
        """Probabilities, with a row for each of ``X`` and a column for each of ``classes_``."""
        return self._answer(X, type(self._fitted()).probabilities)

    def predict_log_proba(self, X: Any) -> Any:
        """Logarithms of the probabilities, which stay finite where those round to 0."""
        return self._answer(X, _log_probabilities)

    def score(self, X: Any, y: Labels, sample_weight: SampleWeights = None) -> float:
        """The share of rows whose label is predicted."""
        model, right, total = self._fitted(), 0.0, 0.0
        read = partial(in_turn, self._read_to_score) if is_collection(X) else self._read_to_score
        for batch in read(X, y, sample_weight):
            classes = labels.union(model.classes, batch.classes)
            likeliest = model.likeliest(batch.inputs, self.n_jobs)
            predicted = labels.places(model.classes, classes)[likeliest]
            true = labels.places(batch.classes, classes)[batch.labels]
            right += batch.weights[predicted == true].sum()
            total += batch.weights.sum()
        if not total:
            raise Error(f"there are no {model.NOUN}s to score")
        return float(right / total)

    def decide(self, X: Any, costs: Any = None, min_confidence: float | None = None) -> Any:
        """The label with the least expected cost, or ``None`` where the model is unsure.

        Parameters
        ----------
        costs : array or nested mapping
            ``costs[true][predicted]``, in the order of ``classes_`` or by label. Where a mapping
            is silent, a mistake costs 1.
        min_confidence : float
            Give ``None`` where even the likeliest class is less probable than this.
        """
        return self._answer(X, partial(_decisions, costs, min_confidence))

    def top_features(self, label: Label, n: int = 20) -> list[Term]:
        """The features that speak most for a class, strongest first."""
        return models.top_features(self._fitted(), [label], n)[0]

    def save(self, path: PathLike) -> None:
        """Write the model to a file that `tallybayes.load` and the command line read."""
        modelfile.save(self._fitted(), path)

    @property
    def classes_(self) -> Array:
        return read_only(self._state()[1])

    @property
    def class_count_(self) -> Array:
        return read_only(self._fitted().counts.class_documents)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learned")

    def _answer(self, X: Any, answer: Callable[[Any, models.Inputs, int | None], Array]) -> Any:
        if is_collection(X):
            return lazily(X, self._fitted(), answer, self._inputs)
        return answer(self._fitted(), self._inputs(X), self.n_jobs)

    def _batches(self, X: Any, y: Any, weights: Any) -> Iterable[models.Labelled]:
        if is_collection(X):
            return in_turn(self._read_batches, X, y, weights)
        return self._read_batches(X, y, weights)

    @abstractmethod
    def _spec(self) -> Any:
        """The parameters, checked."""

    @abstractmethod
    def _train(self, X: Any, y: Any, weights: Any) -> Model: ...

    @abstractmethod
    def _start(self, X: Any, y: Any, weights: Any, classes: Classes) -> Model:
        """The model after the first call of `partial_fit`."""

    @abstractmethod
    def _unchanged(self) -> Model:
        """The model, once it is clear that `set_params` has not changed how rows are counted."""

    def _parameters(self) -> dict[str, Any]:
        parameters = own_parameters(self)
        thread_count(parameters.pop("n_jobs"))
        return parameters

    def _become(self, model: Model) -> Self:
        # One assignment, so that a thread that is predicting never sees half of each model.
        self._learned = model, labels.as_array(model.classes)
        return self

    def _state(self) -> tuple[Model, Array]:
        try:
            return self._learned
        except AttributeError:
            message = f"this {type(self).__name__} is not fitted yet: call fit first"
            raise UnfittedError(message) from None

    def _fitted(self) -> Model:
        return self._state()[0]
