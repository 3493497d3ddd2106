"""Naive Bayes for text, tables and mail: accurate, fast, calibrated, and exact in unlearning.

Names are imported on first use, so that the command line never pays for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tallybayes.core.errors import Error
    from tallybayes.core.explanation import Explanation, Term
    from tallybayes.datasets.loading import read
    from tallybayes.estimators.functions import load, merge
    from tallybayes.estimators.table import TableClassifier
    from tallybayes.estimators.text import TextClassifier

__version__ = "0.3.0"
__all__ = [
    "Error",
    "Explanation",
    "TableClassifier",
    "Term",
    "TextClassifier",
    "load",
    "merge",
    "read",
]

_HOMES = {
    "Error": "core.errors",
    "Explanation": "core.explanation",
    "TableClassifier": "estimators.table",
    "Term": "core.explanation",
    "TextClassifier": "estimators.text",
    "load": "estimators.functions",
    "merge": "estimators.functions",
    "read": "datasets.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
