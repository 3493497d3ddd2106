"""The ``mail`` group."""

import click

from tallybayes.cli.group import Commands


@click.group(
    cls=Commands,
    package="tallybayes.cli.mail",
    homes=(
        "learning:learn",
        "learning:unlearn",
        "classify",
        "filter:filter_",
        "imap",
        "serve",
        "explain",
        "evaluate",
        "state:stats",
        "state:config",
        "backup:export",
        "backup:import_",
    ),
)
def mail() -> None:
    """Filter spam.

    A PATH is a message file, an mbox, a Maildir, a folder of such files, or - for standard input.

    \b
    Example:
      tallybayes mail learn --ham ~/Maildir --spam ~/Maildir/.Junk
      tallybayes mail classify message.eml
    """
