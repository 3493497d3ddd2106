"""Text and table models, where it does not matter which.

The two have the same methods for learning and predicting. These functions complete the set, and
import a kind's code only when there is a model of that kind.
"""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term
from tallybayes.core.labels import Label

if TYPE_CHECKING:
    from tallybayes.tables.model import TableModel
    from tallybayes.text.model import TextModel

Model: TypeAlias = "TextModel | TableModel"
# A list of texts or a `Table`, and a batch of those with labels: whichever the model takes.
Inputs: TypeAlias = Any
Labelled: TypeAlias = Any

_PACKAGES = {"text": "tallybayes.text", "table": "tallybayes.tables"}


def explain(model: Model, one: Inputs) -> Explanation:
    """Explain the prediction for inputs of one row."""
    return _module(model, "explaining").explain(model, one[0] if model.KIND == "text" else one)


def top_features(model: Model, labels: Sequence[Label], n: int) -> list[list[Term]]:
    return _module(model, "explaining").top_features(model, labels, n)


def recalibrate(model: Model, batches: Iterable[Labelled], n_jobs: int | None) -> Any:
    """Refit the probabilities on rows that the model has not learned."""
    return _module(model, "training").recalibrate(model, batches, n_jobs)


def check_mergeable(model: Any, first: Any) -> None:
    if model.KIND != first.KIND:
        raise Error(f"a {model.KIND} model cannot be merged with a {first.KIND} model")
    model.check_merges_with(first)


def merge(models: Sequence[Any]) -> Model:
    if not models:
        raise Error("there are no models to merge")
    for model in models:
        check_mergeable(model, models[0])
    return type(models[0]).merge(models)


def _module(model: Model, name: str) -> Any:
    return import_module(f"{_PACKAGES[model.KIND]}.{name}")
