"""The options that mail commands share, and reading mail under them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import click

from tallybayes.cli.terminal import progress
from tallybayes.core.threads import thread_count
from tallybayes.core.words import printable
from tallybayes.mail import MailFilter
from tallybayes.mail.bulk import Job
from tallybayes.mail.verdicts import HAM, LABELS, SPAM
from tallybayes.sources.mailboxes import find_files

STORE_HELP = "The store. [default: mail.db in the user's data folder]"

# One process feeds the workers and takes their results, and cannot keep up with more.
_MOST_WORKERS = 12


def store_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add ``--store``, and pass ``command`` the open ``mail`` filter."""

    @click.option("--store", metavar="FILE", help=STORE_HELP)
    @wraps(command)
    def wrapped(store: str | None, **others: Any) -> None:
        with MailFilter(store) as mail:
            command(mail=mail, **others)

    return wrapped


def label_options(command: Callable[..., None]) -> Callable[..., None]:
    for label in LABELS:
        text = f"Mail that is {label}; may be repeated."
        command = click.option(f"--{label}", metavar="PATH", multiple=True, help=text)(command)
    return command


def name_of(source: str, place: int) -> str:
    """A message's file, and its place there unless it is the first."""
    return printable(f"{source}#{place}" if place else source)


@contextmanager
def reading(
    description: str,
    spam: Sequence[str],
    ham: Sequence[str] = (),
    *,
    n_jobs: int | None,
    shown: bool = True,
) -> Iterator[Job]:
    """A job with a progress bar. Ham comes last, so what is given as both is ham."""
    groups = [(find_files(spam), LABELS.index(SPAM)), (find_files(ham), LABELS.index(HAM))]
    items = ((file, label) for files, label in groups for file in files)
    total = cache(lambda: sum(file.size for file in find_files([*spam, *ham])) or 1)
    done = 0
    with progress(description, shown=shown) as advance:

        def on_done(size: int) -> None:
            nonlocal done
            if sys.stderr.isatty():  # the total takes a second walk through the folders
                advance((done := done + size) / total())

        yield Job(items, min(thread_count(n_jobs), _MOST_WORKERS), on_done)
