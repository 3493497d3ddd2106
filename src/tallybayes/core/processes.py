"""Running Python code, which threads cannot share out, on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from tallybayes.core.errors import Error

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough work in hand that the workers stay busy while the caller loads Numba or writes to disk.
_TASKS_AHEAD = 32


def process_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Like `map`, holding only so many items at a time. A single item starts no process."""
    items = iter(items)
    first = list(islice(items, 2))
    if workers < 2 or len(first) < 2:
        yield from map(function, chain(first, items))
        return
    # A fork starts at once, with everything imported, but is safe only without threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(workers, context, _serve_parent)
    try:
        tasks = (pool.submit(function, item) for item in chain(first, items))
        pending = deque(islice(tasks, _TASKS_AHEAD + workers))
        while pending:
            pending.extend(islice(tasks, 1))
            yield pending.popleft().result()
    except BrokenExecutor:
        raise Error("a worker process was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and never outlive it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)  # all the work passes through the parent, so it should never wait for a core

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
