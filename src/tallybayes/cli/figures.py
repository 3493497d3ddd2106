"""Figures of merit, as JSON and as tables."""

from typing import Any

import click

from tallybayes.cli.terminal import print_table
from tallybayes.evaluation.headline import MEASURES, Spread
from tallybayes.evaluation.metrics import Figures

# A wider table would not fit a terminal, so its largest cells are listed instead.
_MOST_CLASSES_IN_TABLE = 20
_CONFUSIONS_LISTED = 25
_WIDEST_HEADING = 80
_MOST_CLASSES_WITH_ZEROS = 500


def figures_as_json(figures: Figures) -> dict[str, Any]:
    labels = figures.per_class
    zeros = dict.fromkeys(labels if len(labels) <= _MOST_CLASSES_WITH_ZEROS else (), 0)
    confusion = {true: dict(zeros) for true in labels}
    for (true, guess), rows in figures.confusion.items():
        confusion[true][guess] = rows
    per_class = {label: of_class._asdict() for label, of_class in labels.items()}
    return figures._asdict() | {"per_class": per_class, "confusion": confusion}


def print_figures(figures: Figures, spreads: dict[str, Spread] | None = None) -> None:
    headline: list[tuple[str, ...]] = [("Correct", f"{figures.correct}/{figures.rows}", "")]
    for field, measure in MEASURES.items():
        spread = measure.show_spread(spreads[field]) if spreads else ""
        headline.append((measure.name, measure.show(getattr(figures, field)), spread))
    print_table(headline, "<><")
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
    mistakes = figures.mix_ups()
    click.echo("Commonest confusions (--json gives the whole table)")
    print_table([("True", "Predicted", "Rows"), *mistakes[:_CONFUSIONS_LISTED]], "<<>")
