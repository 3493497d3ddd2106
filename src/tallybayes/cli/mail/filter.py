"""``tallybayes mail filter``. A real run bypasses Click; see `tallybayes.cli.start`."""

import sys

import click

from tallybayes.cli.mail.delivery import deliver
from tallybayes.cli.mail.reading import STORE_HELP


@click.command("filter")
@click.option("--store", metavar="FILE", help=STORE_HELP)
def filter_(store: str | None) -> None:
    """Add a verdict header to a message.

    It is copied from standard input to standard output. If anything fails, it still goes out, and
    the exit status is 75.

    \b
    Example:
      tallybayes mail filter < message.eml
    """
    sys.exit(deliver([] if store is None else ["--store", store]))
