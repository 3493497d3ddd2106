"""`load` and `merge`."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tallybayes import modelfile, models, naive_bayes
from tallybayes.core.errors import Error
from tallybayes.estimators.base import Classifier
from tallybayes.estimators.table import TableClassifier
from tallybayes.estimators.text import TextClassifier
from tallybayes.files import PathLike
from tallybayes.matrices.model import MatrixModel
from tallybayes.naive_bayes.base import NaiveBayes

Fitted = TypeVar("Fitted", bound=Classifier[Any] | NaiveBayes)

_DROP_INS = [getattr(naive_bayes, name) for name in naive_bayes.__all__]
_ESTIMATORS = {drop_in._MODEL: drop_in for drop_in in _DROP_INS}


def load(path: PathLike) -> Any:
    """Read a model file as the classifier that saved it. It holds data only, so no code runs."""
    return _wrap(modelfile.load_any(path))


def merge(classifiers: Iterable[Fitted]) -> Fitted:
    """A new classifier with the counts of one that had learned all their rows."""
    parts = list(classifiers)
    if not all(isinstance(part, Classifier | NaiveBayes) for part in parts):
        raise Error("merge takes a list of fitted classifiers")
    fitted: list[Any] = [part._fitted() for part in parts]
    if len(set(map(type, fitted))) > 1:
        raise Error("classifiers of different kinds cannot be merged")
    if fitted and isinstance(fitted[0], MatrixModel):
        return _wrap(fitted[0].merged_with(fitted[1:]))
    return _wrap(models.merge(fitted))


def _wrap(model: "models.Model | MatrixModel[Any]") -> Any:
    if isinstance(model, MatrixModel):
        return _ESTIMATORS[type(model)](**model.spec.parameters())._become(model)
    estimator: Any = TableClassifier if model.KIND == "table" else TextClassifier
    return estimator(**model.parameters())._become(model)
