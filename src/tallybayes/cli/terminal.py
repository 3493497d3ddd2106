"""Showing things to a person: tables, notices and progress."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import click

from tallybayes.cli.messages import printable
from tallybayes.core.explanation import Term
from tallybayes.core.words import counted

_SECONDS_BEFORE_PROGRESS = 0.3
_WIDEST_TERM = 60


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


def print_table(rows: Sequence[Sequence[object]], align: str) -> None:
    """Print aligned columns. ``align`` has a ``<`` or ``>`` for each, and its last repeats."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    sides = align.ljust(len(widths), align[-1])
    for row in cells:
        padded = (
            f"{cell:{side}{width - cell_len(cell) + len(cell)}}"
            for cell, side, width in zip(row, sides, widths, strict=False)
        )
        click.echo("  ".join(padded).rstrip())


def print_weights(
    terms: Sequence[Term],
    top: int,
    last: Sequence[Term],
    above: object,
    below: object,
    heading: str = "Words",
) -> None:
    """The ``top`` terms, the sum of the others and the ``last`` ones, each with its side."""
    rows = [Term(words[:_WIDEST_TERM], weight) for words, weight in terms[:top]]
    if rest := terms[top:]:
        rows.append(
            Term(f"({counted(len(rest), 'other term')})", sum(term.weight for term in rest))
        )
    table = [
        (f"{weight:+.3f}", above if weight > 0 else below if weight else "", words)
        for words, weight in (*rows, *last)
    ]
    print_table([("Weight", "For", heading), *table], "><")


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
