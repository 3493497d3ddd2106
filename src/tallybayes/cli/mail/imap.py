"""``tallybayes mail imap``."""

import os
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import click

from tallybayes.cli.mail.reading import store_option
from tallybayes.cli.staying import resume_collecting
from tallybayes.cli.terminal import notice
from tallybayes.core.errors import Error, needing
from tallybayes.mail import MailFilter
from tallybayes.mail.imap import credentials
from tallybayes.mail.verdicts import HAM, SPAM

if TYPE_CHECKING:
    from tallybayes.mail.imap.sorting import Outcome

_VARIABLE = "TALLYBAYES_IMAP_PASSWORD"
_TLS_PORT, _STARTTLS_PORT = 993, 143
# A server may drop a client that has been idle for half an hour.
_LONGEST_INTERVAL = 29 * 60


@click.command()
@store_option
@click.option("--host", required=True, help="The IMAP server.")
@click.option("--user", required=True, help="The name to log in with.")
@click.option("--port", type=click.IntRange(1, 65_535), help="[default: 993; 143 with --starttls]")
@click.option("--starttls", is_flag=True, help="Connect plainly, and then insist on TLS.")
@click.option("--ca-file", metavar="FILE", help="Trust these certificates, not the system's.")
@click.option(
    "--auth",
    type=click.Choice(["password", "xoauth2", "oauthbearer"]),
    default="password",
    help="With OAuth, the password is an access token.",
)
@click.option("--password-file", metavar="FILE", help="Its first line is the password.")
@click.option("--password-command", metavar="COMMAND", help="It prints the password. No shell.")
@click.option("--inbox", metavar="FOLDER", default="INBOX", show_default=True)
@click.option("--junk", metavar="FOLDER", help="[default: found by its flag or its name]")
@click.option("--watch", is_flag=True, help="Keep running until stopped.")
@click.option(
    "--interval",
    metavar="SECONDS",
    type=click.IntRange(1, _LONGEST_INTERVAL),
    default=60,
    show_default=True,
    help="With --watch, the longest wait between looks.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
def imap(
    mail: MailFilter,
    host: str,
    user: str,
    port: int | None,
    starttls: bool,
    ca_file: str | None,
    auth: str,
    password_file: str | None,
    password_command: str | None,
    inbox: str,
    junk: str | None,
    watch: bool,
    interval: int,
    dry_run: bool,
) -> None:
    """Move a mailbox's new spam to Junk, and learn from what you move.

    The first run learns the Inbox as ham and Junk as spam, and moves nothing. The password comes
    from a file, a command, the variable TALLYBAYES_IMAP_PASSWORD, or else a prompt.

    \b
    Example:
      tallybayes mail imap --host imap.example.org --user ann --watch
    """
    with needing("imap", "mail imap"):
        from tallybayes.mail.imap.connection import Account
        from tallybayes.mail.imap.running import Runner

    port = port or (_STARTTLS_PORT if starttls else _TLS_PORT)
    secret = _source(password_file, password_command)
    account = Account(host, port, user, secret, auth, starttls, ca_file)
    report = partial(_report, dry_run=dry_run, watch=watch)
    if watch:
        resume_collecting()
    Runner(mail, account, inbox, junk, dry_run, interval if watch else None, report).run()


def _source(file: str | None, command: str | None) -> Callable[[], str]:
    if file is not None and command is not None:
        raise click.UsageError("Give --password-file or --password-command, not both.")
    if command is not None:
        return partial(credentials.from_command, command)
    if file is not None:
        read = partial(credentials.from_file, file)
        return read if os.path.isfile(file) else cache(read)  # a pipe can be read only once
    if _VARIABLE in os.environ:
        return partial(credentials.first_line, os.fsencode(os.environ[_VARIABLE]), _VARIABLE)
    if not sys.stdin.isatty():
        raise Error(f"no password: give --password-file or --password-command, or set {_VARIABLE}")
    typed = click.prompt("Password", hide_input=True, err=True)
    return lambda: typed


def _report(outcome: "Outcome", *, dry_run: bool, watch: bool) -> None:
    if watch and not (outcome.learned.total() or outcome.judged or outcome.moved):
        return
    learned, moved = ("Would learn", "would move") if dry_run else ("Learned", "moved")
    notice(
        f"{learned} {outcome.learned[HAM]:,} ham and {outcome.learned[SPAM]:,} spam; "
        f"judged {outcome.judged:,} new; {moved} {outcome.moved:,} to Junk."
    )
    if outcome.reason:
        notice(f"Unsure because {outcome.reason}.")
