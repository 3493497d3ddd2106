"""``tallybayes evaluate``."""

import json
from typing import Any

import click

from tallybayes import modelfile
from tallybayes.cli.data import data_options
from tallybayes.cli.options import jobs_option, json_option
from tallybayes.cli.terminal import notice, print_table, progress
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.evaluation.metrics import Evaluation, Figures

# A wider table would not fit a terminal, so its largest cells are listed instead.
_MOST_CLASSES_IN_TABLE = 20
_CONFUSIONS_LISTED = 25
_WIDEST_HEADING = 80
_MOST_CLASSES_WITH_ZEROS = 500


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@data_options
@json_option
@jobs_option
def evaluate(
    model: str, data: tuple[str, ...], options: DataOptions, as_json: bool, n_jobs: int | None
) -> None:
    """Measure a model on labelled rows that it has not learned.

    \b
    Example:
      tallybayes evaluate reviews.tally held-out.csv
    """
    loaded = modelfile.load(model)
    evaluation = Evaluation(loaded.classes)
    with progress("Evaluating") as advance, Dataset(data, options) as dataset:
        for batch in dataset.labelled(options.roles_for(loaded), loaded.classes, advance):
            for rows, probabilities in loaded.probabilities_in_parts(batch.inputs, n_jobs):
                labels = [batch.classes[label] for label in batch.labels[rows].tolist()]
                evaluation.add(labels, probabilities)
    figures = evaluation.figures()
    if unknown := sorted(figures.per_class.keys() - set(loaded.classes)):
        count = sum(figures.per_class[label].support for label in unknown)
        notice(
            f"Counted as wrong: {counted(count, 'row')} with a label that the model lacks, "
            f"such as {unknown[0]!r}."
        )
    if as_json:
        click.echo(json.dumps(_as_json(figures)))
    else:
        _print(figures)


def _as_json(figures: Figures) -> dict[str, Any]:
    labels = figures.per_class
    zeros = dict.fromkeys(labels if len(labels) <= _MOST_CLASSES_WITH_ZEROS else (), 0)
    confusion = {true: dict(zeros) for true in labels}
    for (true, guess), rows in figures.confusion.items():
        confusion[true][guess] = rows
    per_class = {label: of_class._asdict() for label, of_class in labels.items()}
    return figures._asdict() | {"per_class": per_class, "confusion": confusion}


def _print(figures: Figures) -> None:
    headline = [
        ("Correct", f"{figures.correct}/{figures.rows}"),
        ("Accuracy", f"{figures.accuracy:.2%}"),
        ("Macro F1", f"{figures.macro_f1:.2%}"),
        ("Log loss", f"{figures.log_loss:.3f}"),
        ("Calibration error", f"{figures.ece:.2%}"),
    ]
    print_table(headline, "<>")
    click.echo()
    per_class = [
        (label, f"{precision:.2%}", f"{recall:.2%}", f"{f1:.2%}", support)
        for label, (precision, recall, f1, support) in figures.per_class.items()
    ]
    print_table([("Class", "Precision", "Recall", "F1", "Rows"), *per_class], "<>")
    click.echo()
    if len(per_class) <= _MOST_CLASSES_IN_TABLE:
        _print_confusion_table(figures)
    else:
        _print_commonest_confusions(figures)


def _print_confusion_table(figures: Figures) -> None:
    labels = list(figures.per_class)
    headings = names = list(map(str, labels))
    if len("  ".join(names)) > _WIDEST_HEADING:
        headings = [str(number) for number in range(1, len(labels) + 1)]
        names = [f"{number:>2} {name}" for number, name in zip(headings, names, strict=True)]
    rows = [
        (name, *(figures.confusion[true, guess] for guess in labels))
        for name, true in zip(names, labels, strict=True)
    ]
    click.echo("Confusion")
    print_table([("True \\ predicted", *headings), *rows], "<>")


def _print_commonest_confusions(figures: Figures) -> None:
    mistakes = [
        (*pair, rows) for pair, rows in figures.confusion.most_common() if pair[0] != pair[1]
    ]
    click.echo("Commonest confusions (--json gives the whole table)")
    print_table([("True", "Predicted", "Rows"), *mistakes[:_CONFUSIONS_LISTED]], "<<>")
