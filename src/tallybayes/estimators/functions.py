"""`load` and `merge`."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tallybayes import modelfile, naive_bayes
from tallybayes.core.errors import Error
from tallybayes.estimators.text import TextClassifier
from tallybayes.files import PathLike
from tallybayes.matrices.model import MatrixModel
from tallybayes.naive_bayes.base import NaiveBayes
from tallybayes.text.model import TextModel

Classifier = TypeVar("Classifier", bound=TextClassifier | NaiveBayes)

_DROP_INS = [getattr(naive_bayes, name) for name in naive_bayes.__all__]
_ESTIMATORS = {drop_in._MODEL: drop_in for drop_in in _DROP_INS}


def load(path: PathLike) -> Any:
    """Read a model file as the classifier that saved it. It holds data only, so no code runs."""
    return _wrap(modelfile.load_any(path))


def merge(classifiers: Iterable[Classifier]) -> Classifier:
    """A new classifier with the counts of one that had learned all their rows."""
    parts = list(classifiers)
    if not all(isinstance(part, TextClassifier | NaiveBayes) for part in parts):
        raise Error("merge takes a list of fitted classifiers")
    models: list[Any] = [part._fitted() for part in parts]
    if len(set(map(type, models))) > 1:
        raise Error("classifiers of different kinds cannot be merged")
    if models and isinstance(models[0], MatrixModel):
        return _wrap(models[0].merged_with(models[1:]))
    return _wrap(TextModel.merge(models))


def _wrap(model: TextModel | MatrixModel[Any]) -> Any:
    estimator = _ESTIMATORS.get(type(model), TextClassifier)
    return estimator(**model.spec.parameters())._become(model)
