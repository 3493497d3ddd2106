"""Running kernels on several cores.

Kernels are serial and release the GIL, and a plain pool runs them over chunks. Numba's own
parallel mode would not mix with the threads of a server or a cluster.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tallybayes.core.errors import Error

Item = TypeVar("Item")
Result = TypeVar("Result")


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
    if len(items) < 2 or (threads := thread_count(n_jobs)) == 1:
        return [function(item) for item in items]
    # A pool of its own for each call leaves nothing behind to break in a forked child.
    with ThreadPoolExecutor(threads, thread_name_prefix="tallybayes") as pool:
        return list(pool.map(function, items))
