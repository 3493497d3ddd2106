"""``tallybayes mail export`` and ``import``."""

import os
import sys

import click

from tallybayes.cli.mail.learning import report
from tallybayes.cli.mail.reading import store_option
from tallybayes.files import check_writable, replacing
from tallybayes.mail import MailFilter, backup


@click.command()
@store_option
@click.argument("file", required=False)
@click.option("-o", "--output", metavar="FILE", help="The same as giving FILE.")
def export(mail: MailFilter, file: str | None, output: str | None) -> None:
    """Write the whole store to FILE or standard output. It is safe while others learn.

    \b
    Example:
      tallybayes mail export backup.jsonl
    """
    os.stat(mail.store.path)  # a mistyped store must not replace a good backup with an empty one
    if (path := output or file or "-") == "-":
        backup.export(mail.store, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    check_writable(path, inputs=[mail.store.path])
    with replacing(path, mode=0o600) as written:
        backup.export(mail.store, written)


@click.command("import")
@store_option
@click.argument("file", default="-")
def import_(mail: MailFilter, file: str) -> None:
    """Learn the messages of an export, and take its thresholds.

    \b
    Example:
      tallybayes mail import backup.jsonl
    """
    with click.open_file(file, "rb") as read:
        report(mail, backup.restore(mail.store, read, "standard input" if file == "-" else file))
