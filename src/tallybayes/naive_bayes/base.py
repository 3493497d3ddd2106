"""The methods that all five classes share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from tallybayes import modelfile
from tallybayes.core import decisions
from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term
from tallybayes.core.labels import Label
from tallybayes.estimators.base import UnfittedError, own_parameters, read_only
from tallybayes.files import PathLike
from tallybayes.matrices import explaining
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.matrix import Matrix
from tallybayes.matrices.model import MatrixModel, Schema
from tallybayes.matrices.spec import MatrixSpec
from tallybayes.naive_bayes import inputs, targets


def fitted(read: Callable[[Any], Any], doc: str) -> Any:
    """An attribute read from the model. A change to it would be lost, so none is allowed."""
    return property(lambda self: read_only(read(self._fitted())), doc=doc)


class NaiveBayes(ClassifierMixin, BaseEstimator):
    _MODEL: ClassVar[type[MatrixModel[Any]]]
    _TAKES_SPARSE: ClassVar[bool] = False
    _classes_came_from_fit = False

    classes_ = fitted(lambda model: model.schema.classes, "The labels, sorted.")
    class_count_ = fitted(lambda model: model.state.weights, "The weight of each class's rows.")
    n_features_in_ = fitted(lambda model: model.schema.features, "The number of features.")

    @property
    def feature_names_in_(self) -> Array:
        """The columns' names, if the rows came in a data frame that names them with strings."""
        if (names := self._fitted().schema.names) is None:
            raise AttributeError("the classifier was fitted without feature names")
        return np.array(names, object)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn these rows, and forget any others."""
        spec, matrix = self._spec(), inputs.as_matrix(X, self._TAKES_SPARSE)
        rows, features = matrix.shape
        classes, labels = targets.encode(y, rows)
        examples = Examples(matrix, labels, targets.as_weights(sample_weight, rows))
        schema = Schema(classes, features, inputs.feature_names(X))
        self._become(self._MODEL.fit(spec, schema, examples))
        self._classes_came_from_fit = True
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. The first call must list all the ``classes`` that will ever come."""
        spec = self._spec()
        declared = None if classes is None else targets.encode(classes)[0]
        if self.__sklearn_is_fitted__():
            model = self._fitted()
            if declared is not None:
                self._check_same_classes(declared, len(classes))
            examples = _examples(self._matrix(model, X), y, sample_weight, model.schema)
            return self._become(replace(model, spec=spec).learn(examples))
        if declared is None:
            raise Error("classes must be passed on the first call to partial_fit.")
        matrix = inputs.as_matrix(X, self._TAKES_SPARSE)
        schema = Schema(declared, matrix.shape[1], inputs.feature_names(X))
        examples = _examples(matrix, y, sample_weight, schema)
        return self._become(self._MODEL.fit(spec, schema, examples))

    def unlearn(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Reverse the learning of these rows. Their classes stay in ``classes_``."""
        model = self._fitted()
        examples = _examples(self._matrix(model, X), y, sample_weight, model.schema)
        return self._become(model.unlearn(examples))

    def predict(self, X: Any) -> Array:
        """The likeliest label of each row."""
        model = self._fitted()
        return model.schema.classes.take(model.likeliest(self._matrix(model, X)))

    def predict_proba(self, X: Any) -> Array:
        """Probabilities, with a column for each of ``classes_``."""
        model = self._fitted()
        return model.probabilities(self._matrix(model, X))

    def predict_log_proba(self, X: Any) -> Array:
        """Logarithms of the probabilities, which stay finite where those round to 0."""
        model = self._fitted()
        return model.log_probabilities(self._matrix(model, X))

    def predict_joint_log_proba(self, X: Any) -> Array:
        """``log P(row, class)``, before it is divided by the probability of the row."""
        model = self._fitted()
        return model.joint_log_probabilities(self._matrix(model, X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose label is predicted."""
        model = self._fitted()
        choices = model.likeliest(self._matrix(model, X))
        classes, labels = targets.encode(y, len(choices))
        numbers = {label: number for number, label in enumerate(model.schema.classes.tolist())}
        if isinstance(classes[0], str) != isinstance(model.schema.classes[0], str):
            raise Error("the labels are of another type than the model's classes")
        truth = np.array([numbers.get(label, -1) for label in classes.tolist()]).take(labels)
        weights = targets.as_weights(sample_weight, len(choices))
        return float(np.average(choices == truth, weights=weights))

    def decide(self, X: Any, costs: Any = None, min_confidence: float | None = None) -> Array:
        """The label with the least expected cost, or ``None`` where the model is unsure.

        The parameters are those of `tallybayes.TextClassifier.decide`.
        """
        model = self._fitted()
        classes = tuple(model.schema.classes.tolist())
        probabilities = model.probabilities(self._matrix(model, X))
        choices = decisions.decide(probabilities, classes, costs, min_confidence)
        return decisions.labels_of(choices, classes)

    def explain(self, row: Any) -> Explanation:
        """The prediction for one row, with the features that speak for and against it."""
        model = self._fitted()
        return explaining.explain(model, self._matrix(model, inputs.as_one_row(row)))

    def top_features(self, label: Label, n: int = 20) -> list[Term]:
        """The features that speak most for a class, strongest first."""
        return explaining.top_features(self._fitted(), label, n)

    def save(self, path: PathLike) -> None:
        """Write the model to a file that `tallybayes.load` reads."""
        modelfile.save(self._fitted(), path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._TAKES_SPARSE
        return tags

    def _spec(self) -> MatrixSpec:
        spec = MatrixSpec.checked(**own_parameters(self))
        spec.warn_if_alpha_is_raised()
        return spec

    def _check_same_classes(self, declared: Array, listed: int) -> None:
        known = self._fitted().schema.classes.tolist()
        # Programs pass all their labels as ``classes``. Only after `fit` do scikit-learn's tests
        # require that a list with repeats be refused.
        is_too_long = self._classes_came_from_fit and listed > len(known)
        if declared.tolist() != known or is_too_long:
            raise Error(f"classes is not the same as on last call to partial_fit or fit: {known}")

    def _become(self, model: MatrixModel[Any]) -> Self:
        self._model = model
        return self

    def _fitted(self) -> MatrixModel[Any]:
        try:
            return self._model
        except AttributeError:
            name = type(self).__name__
            raise UnfittedError(f"this {name} is not fitted yet: call fit first") from None

    def _matrix(self, model: MatrixModel[Any], X: Any) -> Matrix:
        return inputs.as_matching_matrix(X, self._TAKES_SPARSE, model.schema, self)


def _examples(matrix: Matrix, y: Any, sample_weight: Any, schema: Schema) -> Examples:
    rows = matrix.shape[0]
    labels = targets.encode_among(y, rows, schema.classes)
    return Examples(matrix, labels, targets.as_weights(sample_weight, rows))
