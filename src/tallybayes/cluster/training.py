"""Training as Dask graphs: each part is counted where it is read, and counts merge in a tree.

Every task is a pure function of its arguments. So when a worker is lost, Dask runs its tasks
again, and nothing is counted twice.
"""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from uuid import uuid4

import dask

from tallybayes import __version__
from tallybayes.core.errors import Error
from tallybayes.models import Labelled, Model
from tallybayes.text import training as text_training
from tallybayes.text.counting import add_all
from tallybayes.text.model import TextModel
from tallybayes.text.sample import Sample as TextSample
from tallybayes.text.spec import TextSpec

if TYPE_CHECKING:
    from tallybayes.tables.settings import Settings

# Dask gives each task one of a worker's threads.
_THREADS = 1
_FAN_IN = 3

log = logging.getLogger("tallybayes")


class Source(Protocol):
    """A part of the rows, or a Dask object that gives one."""

    def __call__(self, seen: Counter[tuple[str, str]]) -> Iterable[Labelled]:
        """It may add to ``seen`` what it met, by file and kind."""


class Result(NamedTuple):
    value: Any
    seen: Counter[tuple[str, str]]
    notices: tuple[str, ...]


class Job:
    """``sources`` are named for messages."""

    def __init__(
        self, sources: list[tuple[str, Any]], compute: Callable[[Any], Result] | None = None
    ) -> None:
        self._sources, self._compute = sources, compute or (lambda root: root.compute())
        self._told: set[str] = set()
        self.seen: Counter[tuple[str, str]] = Counter()

    def fit(self, spec: "TextSpec | Settings", n_jobs: int | None) -> Model:
        if not isinstance(spec, TextSpec):
            return self._fit_table(spec, n_jobs)
        if spec.refine:
            raise Error("refining needs all the texts in one memory, so it cannot use a cluster")
        counts, samples = self._reduce(partial(_count_texts, spec), partial(_add_texts, spec))
        return text_training.finish(spec, counts, samples, n_jobs)

    def learn(self, model: Model) -> Model:
        if isinstance(model, TextModel):
            spec = model.blank().spec  # which refuses a refined model
            return model.plus(
                self._reduce(partial(_count_texts, spec), partial(_add_texts, spec))[0]
            )
        return model.plus(self._reduce(partial(_count_rows, model.spec, False), _add_rows)[0])

    def _fit_table(self, settings: "Settings", n_jobs: int | None) -> Model:
        from tallybayes.tables import training

        def count(spec: Any) -> Any:
            return self._reduce(partial(_count_rows, spec, True), _add_rows)

        return training.fit_sample(
            settings, self._reduce(_sample_rows, _merge_samples), count, n_jobs
        )

    def _reduce(
        self, work: Callable[[Iterable[Labelled]], Any], merge: Callable[[list[Any]], Any]
    ) -> Any:
        run, shared = uuid4().hex, dask.delayed(work, traverse=False)
        level = [
            dask.delayed(_leaf)(
                __version__, shared, name, source, dask_key_name=(f"read-{run}", number, name)
            )
            for number, (name, source) in enumerate(self._sources)
        ]
        while len(level) > 1:
            groups = (level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN))
            level = [dask.delayed(_branch)(merge, *group) for group in groups]
        value, self.seen, notices = self._compute(level[0])
        for notice in notices:
            if notice not in self._told:
                self._told.add(notice)
                log.warning("%s", notice)
        return value


def check_version(wanted: str) -> None:
    if wanted != __version__:
        raise Error(f"a worker has tallybayes {__version__}, and this machine has {wanted}")


@contextmanager
def _collecting_notices() -> Iterator[list[str]]:
    """What this thread logs, for the user, who does not see a worker's log."""
    notices: list[str] = []
    thread = threading.get_ident()

    def divert(record: logging.LogRecord) -> bool:
        if is_own := record.thread == thread:
            notices.append(record.getMessage())
        return not is_own

    log.addFilter(divert)
    try:
        yield notices
    finally:
        log.removeFilter(divert)


def _leaf(
    version: str, work: Callable[[Iterable[Labelled]], Any], name: str, source: Source
) -> Result:
    check_version(version)
    seen: Counter[tuple[str, str]] = Counter()
    with _collecting_notices() as notices:
        try:
            return Result(work(source(seen)), seen, tuple(notices))
        except Error as error:
            is_placed = name.partition(", rows")[0] in str(error)
            raise Error(error if is_placed else f"{name}: {error}") from None


def _branch(merge: Callable[[list[Any]], Any], *parts: Result) -> Result:
    with _collecting_notices() as notices:
        value = merge([part.value for part in parts])
    every = dict.fromkeys([*(notice for part in parts for notice in part.notices), *notices])
    return Result(value, sum((part.seen for part in parts), Counter()), tuple(every))


def _count_texts(spec: TextSpec, batches: Iterable[Labelled]) -> Any:
    pieces = (piece for batch in batches for piece in batch.batches())
    return text_training.count_and_sample(spec, pieces, _THREADS)


def _add_texts(spec: TextSpec, parts: Sequence[Any]) -> Any:
    samples = [sample for _, some in parts for sample in some]
    counts = add_all((counts for counts, _ in parts), spec.budget)
    return counts, [TextSample.merge(samples)] if samples else []


def _sample_rows(batches: Iterable[Labelled]) -> Any:
    from tallybayes.tables.sample import Sample

    return Sample.of(batches, _THREADS)


def _merge_samples(parts: Sequence[Any]) -> Any:
    parts = [part for part in parts if part and part.offered]
    return type(parts[0]).merge(parts, _THREADS) if parts else None


def _count_rows(spec: Any, takes_strays: bool, batches: Iterable[Labelled]) -> Any:
    from tallybayes.tables.state import count_all

    strays: dict[str, set[str]] = {}
    return count_all(spec, batches, _THREADS, strays if takes_strays else None), strays


def _add_rows(parts: Sequence[Any]) -> Any:
    strays: dict[str, set[str]] = {}
    for name, words in (pair for _, found in parts for pair in found.items()):
        strays.setdefault(name, set()).update(words)
    return reduce(lambda total, counts: total.plus(counts), (counts for counts, _ in parts)), strays
