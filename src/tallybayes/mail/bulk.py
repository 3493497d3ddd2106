"""Learning and classifying many messages, with memory that does not grow with their number."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tallybayes.core.processes import process_map
from tallybayes.mail import scoring
from tallybayes.mail.features import extract
from tallybayes.mail.parsing import Item, Origin, Task, parse, tasks_of
from tallybayes.mail.records import Table
from tallybayes.mail.store import Store
from tallybayes.mail.verdicts import Classification, Totals

if TYPE_CHECKING:  # the ledger needs NumPy, and classifying a few messages should not
    from tallybayes.mail.ledger import Entry

Result = TypeVar("Result")


class Job(NamedTuple):
    """Messages, and how to get through them."""

    items: Iterable[Item]
    workers: int = 1  # processes, since parsing is Python
    advance: Callable[[int], None] = lambda _: None  # hears how many more bytes are done

    def map(self, work: Callable[[Task], list[Result]]) -> Iterator[Result]:
        with closing(
            process_map(partial(_sized, work), tasks_of(self.items), self.workers)
        ) as results:
            for size, result in results:
                yield from result
                self.advance(size)


def _sized(work: Callable[[Task], Result], task: Task) -> tuple[int, Result]:
    return task.size, work(task)


def learn(store: Store, job: Job, *, forget: bool = False) -> Counter[str]:
    """A transaction takes a few thousand messages, so an interrupted run keeps most of its work."""
    from tallybayes.mail import ledger

    outcomes = Counter[str]()
    for batch in ledger.in_batches(job.map(partial(_entries, forget))):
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
    table, totals, settings = store.view()
    for origin, label, score in job.map(partial(_scores, table, totals)):
        yield origin, label, Classification(score, totals, settings)


def _scores(table: Table, totals: Totals, task: Task) -> list[tuple[Origin, int, float]]:
    parsed = parse(task, identify=False)
    scores, _ = scoring.score(extract(parsed.bundle)[0], table, totals)
    return list(zip(parsed.origins, parsed.labels, scores, strict=True))
