"""Rows of a table that are held out a fold at a time."""

from collections.abc import Iterator, Sequence

from tallybayes.core.arrays import Array
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.freezing import with_ignored
from tallybayes.tables.model import TableModel
from tallybayes.tables.sample import hash_table
from tallybayes.tables.settings import Settings
from tallybayes.tables.training import fit


def gather(
    settings: Settings, batches: Sequence[TableExamples], n_jobs: int | None
) -> tuple[Settings, TableExamples, Array]:
    """The settings for every fold, all the rows, and a hash of each."""
    rows = TableExamples.join([batch.like(batches[0]) for batch in batches])
    # A column that numbers the rows no longer looks like one once they are dealt out.
    settings = with_ignored(settings, rows.inputs)
    # Rows that differ only in such a column are copies.
    names, kinds = rows.inputs.names, settings.columns or {}
    used = [place for place, name in enumerate(names) if kinds.get(name) != "ignore"]
    return settings, rows, hash_table(rows.inputs.matched(names, used or [0], True), n_jobs)


def fit_on(settings: Settings, folds: Sequence[TableExamples], n_jobs: int | None) -> TableModel:
    return fit(settings, lambda: folds, n_jobs)


def fit_without_each(
    settings: Settings, folds: Sequence[TableExamples], n_jobs: int | None
) -> Iterator[TableModel]:
    """Each is fitted afresh: bins and parents decide what is counted, and must not see the fold."""
    for held in range(len(folds)):
        yield fit_on(settings, [*folds[:held], *folds[held + 1 :]], n_jobs)
