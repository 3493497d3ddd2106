"""Timing, and printing Markdown tables."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from timeit import timeit
from typing import Any

_FEWEST_RUNS = 2
_MOST_RUNS = 9
_SECONDS = 8.0

# A child's peak memory starts from its parent's, so a small process stands in between.
_PEAK_OF = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def seconds(job: Callable[[], Any]) -> float:
    """The best of several runs: more of them for a quick job."""
    times: list[float] = []
    while len(times) < _FEWEST_RUNS or (len(times) < _MOST_RUNS and sum(times) < _SECONDS):
        gc.collect()
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def in_turns(*jobs: Callable[[], Any], rounds: int) -> list[float]:
    """The best time of each job. Taking turns, they share whatever else the machine is doing."""
    times = [[timeit(job, number=1) for job in jobs] for _ in range(rounds)]
    return [min(of_job) for of_job in zip(*times, strict=True)]


def run(*command: Any, stdin: bytes = b"", statuses: Sequence[int] = (0,)) -> str:
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, check=False)
    if done.returncode not in statuses:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode(errors="replace")


def peak_megabytes(*command: Any) -> float:
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return int(run(sys.executable, "-c", _PEAK_OF, *command).split()[-1]) / unit


def duration(value: float) -> str:
    if value < 1e-3:
        return f"{value * 1e6:.0f} µs"
    return f"{value * 1e3:.0f} ms" if value < 1 else f"{value:.2f} s"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
