"""``tallybayes mail stats`` and ``config``."""

import json
from typing import Any

import click

from tallybayes.cli.mail.reading import store_option
from tallybayes.cli.options import json_option
from tallybayes.cli.terminal import print_table
from tallybayes.mail import MailFilter


@click.command()
@store_option
@json_option
def stats(mail: MailFilter, as_json: bool) -> None:
    """Show how much the store has learned.

    \b
    Example:
      tallybayes mail stats --json
    """
    totals = mail.totals
    _print(
        {"ham": totals.ham, "spam": totals.spam, "tokens": totals.tokens, "store": mail.store.path},
        as_json,
    )


@click.command()
@store_option
@click.option(
    "--spam-above", type=float, metavar="X", help="Spam scores above this. [at first: 1.5]"
)
@click.option("--ham-below", type=float, metavar="Y", help="Ham scores at most this. [at first: 0]")
@click.option(
    "--min-ham", type=int, metavar="N", help="Ham to learn before any spam verdict. [at first: 200]"
)
@json_option
def config(mail: MailFilter, as_json: bool, **changes: Any) -> None:
    """Show or change the thresholds, which the store keeps.

    They are scores, not probabilities: 0 is a tie, and 1.5 is a probability of about 0.998.

    \b
    Example:
      tallybayes mail config --spam-above 2
    """
    is_changed = any(value is not None for value in changes.values())
    _print((mail.configure(**changes) if is_changed else mail.settings)._asdict(), as_json)


def _print(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(facts))
    else:
        print_table([(name.replace("_", "-"), value) for name, value in facts.items()], "<")
