"""Learning and classifying many messages, with memory that does not grow with their number."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tallybayes.core.kernels import Buffer
from tallybayes.core.processes import process_map
from tallybayes.mail import charsets, scoring
from tallybayes.mail.features import extract
from tallybayes.mail.parsing import Item, Origin, Task, parse, tasks_of
from tallybayes.mail.store import Store, View
from tallybayes.mail.verdicts import Classification, Settings, Totals

if TYPE_CHECKING:  # the ledger needs NumPy, and classifying a few messages should not
    from tallybayes.mail.ledger import Entry

Result = TypeVar("Result")


class Job(NamedTuple):
    """Messages, and how to get through them."""

    items: Iterable[Item]
    workers: int = 1  # processes, since parsing is Python
    advance: Callable[[int], None] = lambda _: None  # hears how many more bytes are done

    def map(self, work: Callable[[Task], list[Result]], tasks: Iterable[Task]) -> Iterator[Result]:
        results = process_map(partial(_sized, work), tasks, self.workers, charsets.load_detector)
        with closing(results):
            for size, result in results:
                yield from result
                self.advance(size)


def _sized(work: Callable[[Task], Result], task: Task) -> tuple[int, Result]:
    return task.size, work(task)


def learn(store: Store, job: Job, *, forget: bool = False) -> Counter[str]:
    """A transaction takes a few thousand messages, so an interrupted run keeps most of its work."""
    from tallybayes.mail import ledger

    outcomes = Counter[str]()
    for batch in ledger.in_batches(job.map(partial(_entries, forget), tasks_of(job.items))):
        with store.writing() as transaction:
            outcomes += ledger.update(transaction, batch)
    return outcomes


def _entries(forget: bool, task: Task) -> "list[Entry]":
    from tallybayes.mail import ledger

    parsed = parse(task, identify=True)
    if forget:
        return [ledger.Entry(identity, None) for identity in parsed.identities]
    return ledger.entries_of(parsed.identities, parsed.labels, extract(parsed.bundle)[0])


def classify(store: Store, job: Job) -> Iterator[tuple[Origin, int, Classification]]:
    """Each message's origin, its label and its verdict, all by the store as it is at the start."""
    tasks = tasks_of(job.items)
    first = list(islice(tasks, 2))
    # A single task looks at the store only once, so it reads just the counts that it needs.
    view = store.view if len(first) == 1 else partial(_loaded, store.view())
    for origin, label, score, totals, settings in job.map(
        partial(_scores, view), chain(first, tasks)
    ):
        yield origin, label, Classification(score, totals, settings)


def _loaded(whole: View, _keys: Buffer) -> View:
    return whole


def _scores(
    view: Callable[[Buffer], View], task: Task
) -> list[tuple[Origin, int, float, Totals, Settings]]:
    parsed = parse(task, identify=False)
    features, _ = extract(parsed.bundle)
    table, totals, settings = view(features.keys)
    scores, _ = scoring.score(features, table, totals)
    rows = zip(parsed.origins, parsed.labels, scores, strict=True)
    return [(*row, totals, settings) for row in rows]
