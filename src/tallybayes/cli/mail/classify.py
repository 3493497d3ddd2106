"""``tallybayes mail classify``."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from tallybayes.cli.mail.reading import name_of, reading, store_option
from tallybayes.cli.messages import describe
from tallybayes.cli.options import jobs_option
from tallybayes.cli.terminal import notice
from tallybayes.core.errors import Error
from tallybayes.mail import MailFilter, bulk
from tallybayes.mail.verdicts import HAM, SPAM, UNSURE
from tallybayes.outputs.csv_fields import csv_field

_FIELDS = ("source", "index", "message_id", "verdict", "probability", "score")
_BOGOFILTER_STATUS = {SPAM: 0, HAM: 1, UNSURE: 2}
_BOGOFILTER_ERROR = 3


def _as_text(row: Any) -> str:
    source, index, _, verdict, probability, score = row
    return f"{verdict:<6} {probability:.4f} {score:+7.3f}  {name_of(source, index)}"


_FORMATS: dict[str, Callable[[Iterable[Any]], str]] = {
    "text": _as_text,
    "csv": lambda row: ",".join(map(csv_field, row)),
    "jsonl": lambda row: json.dumps(dict(zip(_FIELDS, row, strict=True))),
}


class _Command(click.Command):
    """With ``--exit-status``, 1 and 2 are verdicts, so every failure must be 3."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        like_bogofilter = "--exit-status" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not like_bogofilter:
                raise
            error.show()
            ctx.exit(_BOGOFILTER_ERROR)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if not ctx.params["exit_status"]:
                raise
            notice(f"Error: {describe(error)}")
            ctx.exit(_BOGOFILTER_ERROR)


@click.command(cls=_Command)
@store_option
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--format", "form", type=click.Choice(list(_FORMATS)), default="text")
@click.option(
    "--exit-status",
    is_flag=True,
    help="Exit as bogofilter does, by the last message: 0 spam, 1 ham, 2 unsure, 3 error.",
)
@jobs_option
def classify(
    mail: MailFilter, paths: tuple[str, ...], form: str, exit_status: bool, n_jobs: int | None
) -> None:
    """Print each message's verdict, probability of spam and score.

    \b
    Example:
      tallybayes mail classify inbox.mbox --format jsonl
    """
    verdict, reason, line = None, None, _FORMATS[form]
    shown = not sys.stdout.isatty()
    with reading("Classifying", paths, n_jobs=n_jobs, shown=shown) as job:
        if form == "csv":
            print(line(_FIELDS))
        for origin, _, result in bulk.classify(mail.store, job):
            verdict, reason = result.verdict, reason or result.reason
            print(line((*origin, verdict, result.probability, result.score)))
    sys.stdout.flush()
    if reason:
        notice(f"Unsure because {reason}.")
    if exit_status:
        if verdict is None:
            raise Error("there are no messages to classify")
        sys.exit(_BOGOFILTER_STATUS[verdict])
