"""`load` and `merge`."""

from collections.abc import Iterable

from tallybayes import modelfile
from tallybayes.core.errors import Error
from tallybayes.estimators.text import TextClassifier
from tallybayes.files import PathLike
from tallybayes.text.model import TextModel


def load(path: PathLike) -> TextClassifier:
    """Read a model file. It holds data only, so loading one runs no code."""
    return _wrap(modelfile.load(path))


def merge(classifiers: Iterable[TextClassifier]) -> TextClassifier:
    """A new classifier with exactly the counts of one that had learned all their texts."""
    parts = list(classifiers)
    if not all(isinstance(part, TextClassifier) for part in parts):
        raise Error("merge takes a list of fitted classifiers")
    return _wrap(TextModel.merge([part._fitted() for part in parts]))


def _wrap(model: TextModel) -> TextClassifier:
    return TextClassifier(**model.spec.parameters())._become(model)
