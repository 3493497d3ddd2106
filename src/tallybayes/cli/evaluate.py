"""``tallybayes evaluate``."""

import json

import click

from tallybayes import modelfile
from tallybayes.cli.data import data_options
from tallybayes.cli.figures import figures_as_json, print_figures
from tallybayes.cli.options import jobs_option, json_option, report_option
from tallybayes.cli.terminal import notice, progress
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.evaluation.findings import Findings
from tallybayes.evaluation.measuring import measure
from tallybayes.files import check_writable


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@data_options
@json_option
@report_option
@jobs_option
def evaluate(
    model: str,
    data: tuple[str, ...],
    options: DataOptions,
    as_json: bool,
    report: str | None,
    n_jobs: int | None,
) -> None:
    """Measure a model on labelled rows that it has not learned.

    \b
    Example:
      tallybayes evaluate reviews.tally held-out.csv --report reviews.html
    """
    if report:
        check_writable(report, inputs=[model, *data])
    loaded, findings = modelfile.load(model), Findings()
    with progress("Evaluating") as advance, Dataset(data, options) as dataset:
        batches = dataset.labelled(options.roles_for(loaded), loaded.classes, advance)
        figures = measure(loaded, batches, findings if report else None, n_jobs).figures()
    if unknown := sorted(figures.per_class.keys() - set(loaded.classes)):
        count = sum(figures.per_class[label].support for label in unknown)
        notice(
            f"Counted as wrong: {counted(count, 'row')} with a label that the model lacks, "
            f"such as {unknown[0]!r}."
        )
    if report:
        from tallybayes.evaluation.report.page import Report

        Report(data, model, loaded, figures, findings).write(report)
    if as_json:
        click.echo(json.dumps(figures_as_json(figures)))
    else:
        print_figures(figures)
