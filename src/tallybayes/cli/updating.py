"""Changing a saved model, for ``learn``, ``unlearn`` and ``merge``."""

from collections.abc import Sequence
from dataclasses import replace

import click

from tallybayes import modelfile
from tallybayes.cli.terminal import notice, progress
from tallybayes.core.errors import Error
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.files import locked
from tallybayes.models import Model
from tallybayes.text.model import TextModel

budget_option = click.option(
    "--max-features",
    type=click.IntRange(min=1),
    metavar="N",
    help="Text: the vocabulary's budget from now on. [default: unchanged]",
)


def with_budget(path: str, model: Model, max_features: int | None) -> Model:
    if max_features is None:
        return model
    if not isinstance(model, TextModel):
        raise Error(f"{path}: --max-features is for text models")
    return replace(model, spec=replace(model.spec, max_features=max_features))


def update(
    path: str,
    verb: str,
    data: Sequence[str],
    options: DataOptions,
    n_jobs: int | None,
    max_features: int | None = None,
) -> None:
    """``verb`` names the model's method."""
    # Held from reading to writing, so that commands that run at once take turns.
    with locked(path), progress(f"{verb.title()}ing") as advance, Dataset(data, options) as dataset:
        before = with_budget(path, modelfile.load(path), max_features)
        batches = dataset.labelled(options.roles_for(before), before.classes, advance)
        after = getattr(before, verb)(batches, n_jobs)
        modelfile.save(after, path)
    rows = counted(abs(after.counts.documents - before.counts.documents), after.NOUN)
    total = counted(after.counts.documents, after.NOUN)
    classes = counted(len(after.classes), "class")
    notice(f"{verb.title()}ed {rows}. {path} now has {total} in {classes}.")
