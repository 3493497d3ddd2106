"""Training on Dask: what each part yields, and how those merge."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, TypeAlias

from tallybayes.cluster.tree import Merge, Result, Work, tree_of
from tallybayes.core.errors import Error
from tallybayes.models import Labelled, Model
from tallybayes.text import training as text_training
from tallybayes.text.counting import add_all
from tallybayes.text.model import TextModel
from tallybayes.text.sample import Sample as TextSample
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import TextCounts

if TYPE_CHECKING:
    from tallybayes.tables.encoding import Strays
    from tallybayes.tables.sample import Sample
    from tallybayes.tables.settings import Settings
    from tallybayes.tables.spec import TableSpec
    from tallybayes.tables.state import TableCounts

CountedTexts: TypeAlias = tuple[TextCounts, list[TextSample]]
CountedRows: TypeAlias = "tuple[TableCounts, Strays]"

# Dask gives each task one of a worker's threads.
_THREADS = 1

log = logging.getLogger("tallybayes")


class Job:
    """``sources`` are named for messages."""

    def __init__(
        self, sources: list[tuple[str, Any]], compute: Callable[[Any], Result] | None = None
    ) -> None:
        self._sources, self._compute = sources, compute or (lambda root: root.compute())
        self._told: set[str] = set()

    def fit(self, spec: "TextSpec | Settings", n_jobs: int | None) -> Model:
        if not isinstance(spec, TextSpec):
            return self._fit_table(spec, n_jobs)
        if spec.refine:
            raise Error("refining needs all the texts in one memory, so it cannot use a cluster")
        counts, samples = self._count_texts(spec)
        return text_training.finish(spec, counts, samples, n_jobs)

    def learn(self, model: Model) -> Model:
        if isinstance(model, TextModel):
            text_counts, _ = self._count_texts(model.blank().spec)  # blank refuses a refined model
            return model.plus(text_counts)
        counts, _ = self._reduce(partial(_count_rows, model.spec, takes_strays=False), _add_rows)
        return model.plus(counts)

    def _fit_table(self, settings: "Settings", n_jobs: int | None) -> Model:
        from tallybayes.tables import training

        def count(spec: "TableSpec") -> CountedRows:
            return self._reduce(partial(_count_rows, spec, takes_strays=True), _add_rows)

        sample = self._reduce(_sample_rows, _merge_samples)
        return training.fit_sample(settings, sample, count, n_jobs)

    def _count_texts(self, spec: TextSpec) -> CountedTexts:
        return self._reduce(partial(_count_texts, spec), partial(_add_texts, spec))

    def _reduce(self, work: Work, merge: Merge) -> Any:
        value, _, notices = self._compute(tree_of(self._sources, work, merge))
        for notice in notices:
            if notice not in self._told:
                self._told.add(notice)
                log.warning("%s", notice)
        return value


def _count_texts(spec: TextSpec, batches: Iterable[Labelled]) -> CountedTexts:
    pieces = (piece for batch in batches for piece in batch.batches())
    return text_training.count_and_sample(spec, pieces, _THREADS)


def _add_texts(spec: TextSpec, parts: Sequence[CountedTexts]) -> CountedTexts:
    samples = [sample for _, some in parts for sample in some]
    counts = add_all((counts for counts, _ in parts), spec.budget)
    return counts, [TextSample.merge(samples)] if samples else []


def _sample_rows(batches: Iterable[Labelled]) -> "Sample | None":
    from tallybayes.tables.sample import Sample

    return Sample.of(batches, _THREADS)


def _merge_samples(parts: Sequence["Sample | None"]) -> "Sample | None":
    from tallybayes.tables.sample import Sample

    filled = [part for part in parts if part and part.offered]
    return Sample.merge(filled, _THREADS) if filled else None


def _count_rows(spec: "TableSpec", batches: Iterable[Labelled], takes_strays: bool) -> CountedRows:
    from tallybayes.tables.state import count_all

    strays: Strays = {}
    return count_all(spec, batches, _THREADS, strays if takes_strays else None), strays


def _add_rows(parts: Sequence[CountedRows]) -> CountedRows:
    from tallybayes.tables.state import TableCounts

    strays: Strays = {}
    for _, found in parts:
        for name, words in found.items():
            strays.setdefault(name, set()).update(words)
    return reduce(TableCounts.plus, (counts for counts, _ in parts)), strays
