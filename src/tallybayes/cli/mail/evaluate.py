"""``tallybayes mail evaluate``."""

import json

import click

from tallybayes.cli.mail.reading import label_options, reading, store_option
from tallybayes.cli.options import jobs_option, json_option
from tallybayes.cli.terminal import notice, print_table
from tallybayes.evaluation.filtering import FilterEvaluation
from tallybayes.mail import MailFilter, bulk
from tallybayes.mail.verdicts import LABELS


@click.command()
@store_option
@label_options
@json_option
@jobs_option
def evaluate(
    mail: MailFilter, spam: tuple[str, ...], ham: tuple[str, ...], as_json: bool, n_jobs: int | None
) -> None:
    """Measure the filter on spam and ham that it has not learned.

    \b
    Example:
      tallybayes mail evaluate --ham new-ham.mbox --spam new-spam.mbox
    """
    if not (spam and ham):
        raise click.UsageError("Give both --spam and --ham.")
    evaluation, reason = FilterEvaluation(), None
    with reading("Evaluating", spam, ham, n_jobs=n_jobs) as job:
        for _, label, result in bulk.classify(mail.store, job):
            evaluation.add(LABELS[label], result)
            reason = reason or result.reason
    figures = evaluation.figures()
    if reason:
        notice(f"Unsure because {reason}.")
    if as_json:
        click.echo(json.dumps(figures._asdict()))
        return
    shares = [
        ("Ham lost", figures.ham_lost, figures.ham),
        ("Spam missed", figures.spam_missed, figures.spam),
        ("Unsure", figures.unsure, figures.ham + figures.spam),
        ("  of ham", figures.unsure_ham, figures.ham),
        ("  of spam", figures.unsure_spam, figures.spam),
    ]
    rows = [(name, f"{part}/{whole}", f"{part / whole:.2%}") for name, part, whole in shares]
    print_table([*rows, ("1-AUC", "", f"{figures.one_minus_auc:.4%}")], "<>")
