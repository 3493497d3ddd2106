"""Changing a model file in place, for ``learn`` and ``unlearn``."""

from collections.abc import Sequence

from tallybayes import modelfile
from tallybayes.cli.terminal import notice, progress
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.files import locked


def update(
    path: str, verb: str, data: Sequence[str], options: DataOptions, n_jobs: int | None
) -> None:
    """``verb`` names the model's method."""
    # Held from reading to writing, so that commands that run at once take turns.
    with locked(path), progress(f"{verb.title()}ing") as advance, Dataset(data, options) as dataset:
        before = modelfile.load(path)
        batches = dataset.labelled(options.roles_for(before), before.classes, advance)
        after = getattr(before, verb)(batches, n_jobs)
        modelfile.save(after, path)
    rows = counted(abs(after.counts.documents - before.counts.documents), after.NOUN)
    total = counted(after.counts.documents, after.NOUN)
    classes = counted(len(after.classes), "class")
    notice(f"{verb.title()}ed {rows}. {path} now has {total} in {classes}.")
