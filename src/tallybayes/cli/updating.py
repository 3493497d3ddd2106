"""Changing a model file in place, for ``learn`` and ``unlearn``."""

from collections.abc import Callable, Iterable, Sequence

from tallybayes import modelfile
from tallybayes.cli.data import DataOptions
from tallybayes.cli.terminal import counted, notice, progress
from tallybayes.files import locked
from tallybayes.text.examples import Examples
from tallybayes.text.model import TextModel

Change = Callable[[TextModel, Iterable[Examples], int | None], TextModel]


def update(
    path: str,
    change: Change,
    verb: str,
    data: Sequence[str],
    options: DataOptions,
    n_jobs: int | None,
) -> None:
    # Held from reading to writing, so that commands that run at once take turns.
    with locked(path), progress(f"{verb}ing") as advance:
        before = modelfile.load(path)
        after = change(
            before, options.labelled(data, before.columns, before.classes, advance), n_jobs
        )
        modelfile.save(after, path)
    rows = abs(after.counts.documents - before.counts.documents)
    total, classes = counted(after.counts.documents, "text"), counted(len(after.classes), "class")
    notice(f"{verb}ed {counted(rows, 'text')}. {path} now has {total} in {classes}.")
