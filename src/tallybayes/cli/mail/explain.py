"""``tallybayes mail explain``."""

import json

import click

from tallybayes.cli.mail.reading import name_of, store_option
from tallybayes.cli.options import json_option, top_option
from tallybayes.mail import Classification, MailFilter
from tallybayes.mail.wording import explained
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
                click.echo(f"{name_of(message.source, message.place)}: {explained(result, top)}")


def _print_json(message: Mail, result: Classification) -> None:
    fields = {name: getattr(result, name) for name in ("verdict", "probability", "score", "reason")}
    evidence = [term._asdict() for term in result.evidence]
    click.echo(
        json.dumps(
            {"source": message.source, "index": message.place, **fields, "evidence": evidence}
        )
    )
