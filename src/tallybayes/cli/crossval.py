"""``tallybayes crossval``."""

import json
from typing import Any

import click

from tallybayes.cli.data import data_options
from tallybayes.cli.figures import figures_as_json, print_figures
from tallybayes.cli.options import jobs_option, json_option, report_option
from tallybayes.cli.recipe import files_of, recipe_for, training_options
from tallybayes.cli.terminal import each_notice_once, notice, progress
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.evaluation.crossval import Folds
from tallybayes.evaluation.findings import Findings
from tallybayes.evaluation.headline import MEASURES, spreads_of
from tallybayes.evaluation.measuring import measure
from tallybayes.evaluation.metrics import Evaluation, Figures
from tallybayes.files import check_writable

_OF_A_FOLD = ("rows", "correct", *MEASURES)


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--folds", "count", type=click.IntRange(min=2), default=5, metavar="K", help="[default: 5]"
)
@click.option("--seed", default=0, metavar="N", help="Deals the rows into folds. [default: 0]")
@json_option
@report_option
@data_options
@training_options
@jobs_option
def crossval(
    data: tuple[str, ...],
    count: int,
    seed: int,
    as_json: bool,
    report: str | None,
    options: DataOptions,
    given: dict[str, Any],
    n_jobs: int | None,
) -> None:
    """Measure a model of DATA, with no rows set aside.

    Each fold of the rows is predicted by a model of the others. The options are those of train.

    \b
    Example:
      tallybayes crossval reviews.csv --report reviews.html
    """
    if report:
        check_writable(report, inputs=[*data, *files_of(given)])
    evaluations, findings = [], Findings()
    with each_notice_once(), progress("Cross-validating") as advance:
        with Dataset(data, options) as dataset:
            recipe = recipe_for(dataset, given)
            batches = dataset.labelled(recipe.roles, (), lambda read: advance(read / (count + 1)))
            folds = Folds(recipe.spec, batches, count, seed, n_jobs)
        for model, held_out in folds:
            evaluations.append(measure(model, [held_out], findings if report else None, n_jobs))
            advance((len(evaluations) + 1) / (count + 1))
        figures = Evaluation.pooled(evaluations).figures()
        of_folds = [evaluation.figures() for evaluation in evaluations]
        spreads = spreads_of(of_folds)
        if report:
            from tallybayes.evaluation.report.page import Report

            method = f"{count}-fold cross-validation with seed {seed}"
            Report(data, method, folds.whole_model(), figures, findings, spreads).write(report)
    _tell(folds, figures)
    if as_json:
        extras = {
            "folds": [{name: getattr(fold, name) for name in _OF_A_FOLD} for fold in of_folds],
            "spread": {name: spread._asdict() for name, spread in spreads.items()},
        }
        click.echo(json.dumps(figures_as_json(figures) | extras))
    else:
        print_figures(figures, spreads)


def _tell(folds: Folds, figures: Figures) -> None:
    if folds.copies:
        notice(f"Kept {counted(folds.copies, 'repeated row')} in the same fold as the original.")
    if rare := [
        label for label, each in figures.per_class.items() if each.support < len(folds.parts)
    ]:
        notice(
            f"There are fewer rows than folds in {counted(len(rare), 'class')}, such as "
            f"{rare[0]!r}. A row counts as wrong if no other fold has its class."
        )
