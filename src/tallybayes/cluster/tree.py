"""A Dask graph that works on each part where it is read, and merges the results in a tree.

Every task is a pure function of its arguments. So when a worker is lost, Dask runs its tasks
again, and nothing is counted twice.
"""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

import dask

from tallybayes import __version__
from tallybayes.core.errors import Error
from tallybayes.models import Labelled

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


Work = Callable[[Iterable[Labelled]], Any]
Merge = Callable[[list[Any]], Any]


def tree_of(sources: list[tuple[str, Any]], work: Work, merge: Merge) -> Any:
    """The task that gives the `Result` of all the ``sources``, which are named for messages."""
    run, shared = uuid4().hex, dask.delayed(work, traverse=False)
    level = [
        dask.delayed(_leaf)(
            __version__, shared, name, source, dask_key_name=(f"read-{run}", number, name)
        )
        for number, (name, source) in enumerate(sources)
    ]
    while len(level) > 1:
        groups = (level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN))
        level = [dask.delayed(_branch)(merge, *group) for group in groups]
    return level[0]


def check_version(wanted: str) -> None:
    if wanted != __version__:
        raise Error(f"a worker has tallybayes {__version__}, and this machine has {wanted}")


@contextmanager
def _collecting_notices() -> Iterator[list[str]]:
    """What this thread logs, for the user, who does not see a worker's log."""
    notices: list[str] = []
    thread = threading.get_ident()

    def divert(record: logging.LogRecord) -> bool:
        if record.thread != thread:
            return True
        notices.append(record.getMessage())
        return False

    log.addFilter(divert)
    try:
        yield notices
    finally:
        log.removeFilter(divert)


def _leaf(version: str, work: Work, name: str, source: Source) -> Result:
    check_version(version)
    seen: Counter[tuple[str, str]] = Counter()
    with _collecting_notices() as notices:
        try:
            return Result(work(source(seen)), seen, tuple(notices))
        except Error as error:
            is_placed = name.partition(", rows")[0] in str(error)
            raise Error(error if is_placed else f"{name}: {error}") from None


def _branch(merge: Merge, *parts: Result) -> Result:
    with _collecting_notices() as notices:
        value = merge([part.value for part in parts])
    every = dict.fromkeys([*(notice for part in parts for notice in part.notices), *notices])
    return Result(value, sum((part.seen for part in parts), Counter()), tuple(every))
