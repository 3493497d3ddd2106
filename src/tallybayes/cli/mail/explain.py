"""``tallybayes mail explain``."""

import json

import click

from tallybayes.cli.mail.reading import name_of, store_option
from tallybayes.cli.options import json_option, top_option
from tallybayes.cli.terminal import print_table
from tallybayes.core.display.wording import WEIGHT_SIDES, weight_rows
from tallybayes.core.explanation import Term
from tallybayes.core.words import printable
from tallybayes.mail import Classification, MailFilter
from tallybayes.mail.verdicts import HAM, SPAM
from tallybayes.sources.mailboxes import Mail, find_files


@click.command()
@store_option
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@top_option(20, "Terms to list.")
@json_option
def explain(mail: MailFilter, paths: tuple[str, ...], top: int, as_json: bool) -> None:
    """Show the evidence behind each message's verdict.

    \b
    Example:
      tallybayes mail explain message.eml
    """
    for file in find_files(paths):
        for message in file.messages():
            result = mail.classify(message.raw)
            if as_json:
                _print_json(message, result)
            else:
                _print(message, result, top)


def _print_json(message: Mail, result: Classification) -> None:
    fields = {name: getattr(result, name) for name in ("verdict", "probability", "score", "reason")}
    evidence = [term._asdict() for term in result.evidence]
    click.echo(
        json.dumps(
            {"source": message.source, "index": message.place, **fields, "evidence": evidence}
        )
    )


def _print(message: Mail, result: Classification, top: int) -> None:
    name = name_of(message.source, message.place)
    because = f", because {result.reason}" if result.reason else ""
    click.echo(
        printable(
            f"{name}: {result.verdict}{because}; probability of spam {result.probability:.4f}"
        )
    )
    click.echo()
    total = Term("(in all: the score)", result.score)
    print_table(weight_rows(result.evidence, top, [total], SPAM, HAM, "Words"), WEIGHT_SIDES)
    click.echo()
