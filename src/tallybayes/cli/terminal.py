"""Showing things to a person: tables, notices and progress."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import click

# Control characters and direction overrides could redraw a terminal; surrogates cannot be printed.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BEFORE_PROGRESS = 0.3


def printable(value: object) -> str:
    """Users' text, with anything that a terminal would act on spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def notice(message: str) -> None:
    click.echo(printable(message), err=True)


def counted(number: float, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{amount(number)} {noun if number == 1 else plural}"


def amount(number: float) -> str:
    return f"{number:,.2f}".removesuffix(".00")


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
