"""Showing things to a person: tables, notices and progress."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import click

from tallybayes.core.display.columns import aligned
from tallybayes.core.words import printable

_SECONDS_BEFORE_PROGRESS = 0.3


def notice(message: str) -> None:
    click.echo(printable(message), err=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


@contextmanager
def logging_as_notices() -> Iterator[None]:
    """Show what the library logs, safely and only once."""
    log = logging.getLogger("tallybayes")
    usual, log.handlers = log.handlers, [_Notices()]
    try:
        yield
    finally:
        log.handlers = usual


@contextmanager
def each_notice_once() -> Iterator[None]:
    """For work that is repeated, and would say the same things each time."""
    log = logging.getLogger("tallybayes")
    told: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        size = len(told)
        told.add(record.getMessage())
        return len(told) > size

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def print_table(rows: Sequence[Sequence[object]], align: str) -> None:
    for line in aligned(rows, align):
        click.echo(line)


@contextmanager
def progress(description: str, *, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done. Long work on a terminal gets a bar."""
    due = time.monotonic() + _SECONDS_BEFORE_PROGRESS
    bar = None

    def advance(fraction: float) -> None:
        nonlocal bar
        if not (shown and sys.stderr.isatty() and time.monotonic() >= due):
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(description, total=1)
            stack.enter_context(bar)
        # After the last row there may be more to do, so the bar never claims to be finished.
        bar.update(bar.task_ids[0], completed=min(fraction, 0.99))

    with ExitStack() as stack:
        yield advance
