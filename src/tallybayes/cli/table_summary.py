"""What ``inspect`` shows of a table model."""

from typing import Any

import click
import numpy as np

from tallybayes.cli.class_summary import print_classes
from tallybayes.cli.terminal import print_table
from tallybayes.core.words import amount
from tallybayes.tables.explaining import conditionals, top_features
from tallybayes.tables.model import TableModel

_MOST_CLASSES_SHOWN = 10


def summarise(model: TableModel, top: int) -> dict[str, Any]:
    sizes, parents = model.counts.sizes, model.spec.parents()
    strongest = top_features(model, model.classes, top) if sizes.any() else [[]] * len(sizes)
    used = {column.name: at for at, column in enumerate(model.spec.encoder.columns)}
    return {
        "kind": model.KIND,
        "parameters": model.parameters(),
        "label": model.columns.label,
        "rows": model.counts.documents,
        "rows_at_first_fit": model.spec.rows,
        "classes": [
            {"label": label, "rows": rows, "top_features": [term._asdict() for term in terms]}
            for label, rows, terms in zip(model.classes, sizes.tolist(), strongest, strict=True)
        ],
        "columns": [
            {"name": column.name, "kind": column.kind, "parents": parents.get(column.name, ())}
            | (_known(model, used[column.name], top) if column.name in used and sizes.any() else {})
            for column in model.spec.columns
        ],
    }


def _known(model: TableModel, at: int, top: int) -> dict[str, Any]:
    """Lists run in the order of the classes."""
    encoder, bells = model.spec.encoder, model.scorer.bells
    if bells and at in encoder.numbers:
        rank = list(encoder.numbers).index(at)
        return {"means": bells.means[rank].tolist(), "variances": bells.variances[rank].tolist()}
    if at not in encoder.roles:
        return {}
    values, counts, probabilities = conditionals(model, at)
    commonest = np.argsort(-counts.sum(axis=1), kind="stable")
    shown = sorted(commonest[:top].tolist()) if at in encoder.categories else range(len(values))
    table = [{"value": values[row], "probabilities": probabilities[row].tolist()} for row in shown]
    return {"values": len(values), "conditionals": table}


def show(summary: dict[str, Any]) -> None:
    given = {name: value for name, value in summary["parameters"].items() if value is not None}
    facts = [
        ("Model", "table: " + ", ".join(f"{name}={value}" for name, value in given.items())),
        ("Label", summary["label"]),
        ("Rows", f"{amount(summary['rows'])} ({amount(summary['rows_at_first_fit'])} at first)"),
    ]
    print_table(facts, "<")
    click.echo()
    print_classes(summary["classes"], "rows")
    click.echo()
    columns = [
        (each["name"], each["kind"], ", ".join(each["parents"])) for each in summary["columns"]
    ]
    print_table([("Column", "Kind", "Depends on"), *columns], "<")
    labels = [each["label"] for each in summary["classes"]]
    for column in summary["columns"]:
        _show_known(column, labels[:_MOST_CLASSES_SHOWN])
    if len(labels) > _MOST_CLASSES_SHOWN:
        click.echo("\nThese are the first classes; --json gives all.")


def _show_known(column: dict[str, Any], labels: list[Any]) -> None:
    rows = [(name[:-1], column[name], ".6g") for name in ("means", "variances") if name in column]
    rows += [
        (each["value"], each["probabilities"], ".4f") for each in column.get("conditionals", ())
    ]
    if rows:
        heading = column["name"] if "means" in column else f"P({column['name']} | class)"
        table = [
            (name, *(format(figure, form) for figure in figures[: len(labels)]))
            for name, figures, form in rows
        ]
        click.echo()
        print_table([(heading, *labels), *table], "<>")
        if hidden := column.get("values", len(rows)) - len(rows):
            click.echo(f"(and {hidden:,} more)")
