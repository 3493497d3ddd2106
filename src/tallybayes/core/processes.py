"""Running Python code, which threads cannot share out, on several cores."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from tallybayes.core.errors import Error

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough work in hand that the workers stay busy while the caller writes to disk.
_TASKS_AHEAD = 32


def process_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    prepare: Callable[[], object] = lambda: None,
) -> Generator[Result, None, None]:
    """Like `map`, holding only so many items at a time. A single item starts no process.

    ``prepare`` loads what later items may need, so that each worker does not have to.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if workers < 2 or len(first) < 2:
        yield from map(function, chain(first, items))
        return
    # Imported only now, since that takes longer than a small job does.
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # The first is done here, so that forked workers inherit all that it imported and loaded.
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(prepare)
        result = function(first[0])
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(workers, context, _serve_parent, (function,))
    try:
        tasks: Iterator[Future[Result]] = (
            pool.submit(_work, item) for item in chain(first[1:], items)
        )
        pending = deque(islice(tasks, _TASKS_AHEAD + workers))
        yield result
        while pending:
            pending.extend(islice(tasks, 1))
            yield pending.popleft().result()
    except BrokenExecutor:
        raise Error("a worker process was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


_job: list[Callable[[Any], Any]] = []  # in a worker: its function, which is sent only once


def _work(item: Any) -> Any:
    return _job[0](item)


def _serve_parent(function: Callable[[Any], Any]) -> None:
    _job.append(function)
    follow_parent()


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and never outlive it, even if it is killed."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
