"""``tallybayes mail learn`` and ``unlearn``."""

from collections import Counter

import click

from tallybayes.cli.mail.reading import label_options, reading, store_option
from tallybayes.cli.options import jobs_option
from tallybayes.cli.terminal import notice
from tallybayes.mail import MailFilter, bulk

_OUTCOMES = {
    "learned": "learned",
    "moved": "moved from the other label",
    "known": "already known",
    "unlearned": "unlearned",
    "unknown": "not found in the store",
}


@click.command()
@store_option
@label_options
@jobs_option
def learn(
    mail: MailFilter, spam: tuple[str, ...], ham: tuple[str, ...], n_jobs: int | None
) -> None:
    """Learn spam and ham. A message counts once, under its latest label.

    \b
    Example:
      tallybayes mail learn --ham ~/Maildir --spam junk.mbox
    """
    if not (spam or ham):
        raise click.UsageError("Give --spam or --ham, or both.")
    with reading("Learning", spam, ham, n_jobs=n_jobs) as job:
        report(mail, bulk.learn(mail.store, job))


@click.command()
@store_option
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@jobs_option
def unlearn(mail: MailFilter, paths: tuple[str, ...], n_jobs: int | None) -> None:
    """Take messages out of the store, exactly as they were learned.

    \b
    Example:
      tallybayes mail unlearn message.eml
    """
    with reading("Unlearning", paths, n_jobs=n_jobs) as job:
        report(mail, bulk.learn(mail.store, job, forget=True))


def report(mail: MailFilter, outcomes: Counter[str]) -> None:
    done = ", ".join(
        f"{outcomes[name]:,} {words}" for name, words in _OUTCOMES.items() if outcomes[name]
    )
    totals = mail.totals
    notice(
        f"Messages: {done or 'none found'}. "
        f"The store has {totals.ham:,} ham and {totals.spam:,} spam."
    )
