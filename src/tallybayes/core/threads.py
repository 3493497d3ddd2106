"""Running kernels on several cores.

Kernels are serial and release the GIL, and a plain pool runs them over chunks. Numba's own
parallel mode would not mix with the threads of a server or a cluster.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from tallybayes.core.errors import Error

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 256


def thread_count(n_jobs: int | None) -> int:
    """Read ``n_jobs``: ``None`` and -1 mean all cores, -2 all but one, and so on."""
    if n_jobs is not None and (n_jobs == 0 or not hasattr(n_jobs, "__index__")):
        raise Error(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """Apply ``function`` to every item, and keep their order."""
    if len(items) < 2 or (threads := min(thread_count(n_jobs), len(items))) == 1:
        return [function(item) for item in items]
    waiting, results = deque(enumerate(items)), {}

    def work() -> None:
        try:
            while (task := _take(waiting)) is not None:
                results[task[0]] = function(task[1])
        finally:
            waiting.clear()  # after an error or an interrupt, the others stop too

    # The caller works too, so the job finishes even when the pool is busy with other callers.
    helpers: list[Future[None]] = []
    with suppress(RuntimeError):  # pools take no work once the main thread has ended
        for _ in range(threads - 1):
            helpers.append(_pool(os.getpid()).submit(work))  # noqa: PERF401 (keep those started)
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[place] for place in range(len(items))]


def read_ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """Make the next item on another thread, while the caller works on this one."""
    coming: Future[Item | None] | None = None
    try:
        item = next(items, None)
        while item is not None:
            try:
                coming = _pool(os.getpid()).submit(next, items, None)
            except RuntimeError:  # pools take no work once the main thread has ended
                yield item
                yield from items
                return
            yield item
            item = coming.result()
    finally:
        if coming and not coming.cancel():
            coming.exception()  # which waits, since a running generator cannot be closed
        items.close()


class _Blas:
    lock = threading.Lock()
    users = 0
    limit: Any = None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads gain nothing on our small matrices, and would spin on cores that kernels need.

    The setting is the whole process's, so it is restored when its last user is done.
    """
    with _Blas.lock:
        if not _Blas.users:
            _Blas.limit = _blas().limit(limits=1, user_api="blas")
        _Blas.users += 1
    try:
        yield
    finally:
        with _Blas.lock:
            _Blas.users -= 1
            if not _Blas.users:
                _Blas.limit.restore_original_limits()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _take(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Threads start on demand and stay, with their warm memory. A forked child gets its own."""
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="tallybayes")
