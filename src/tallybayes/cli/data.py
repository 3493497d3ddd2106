"""The options that every command on data shares."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from tallybayes.cli.options import read_json
from tallybayes.core.errors import Error
from tallybayes.datasets.dataset import DataOptions
from tallybayes.models import Inputs, Model
from tallybayes.sources.options import FORMS, FileOptions


def read_inputs(model: Model, given: Sequence[str]) -> Inputs:
    """What ``--input`` gave: texts, or for a table model, rows as JSON objects."""
    if model.KIND == "text":
        return list(given)
    from tallybayes.tables.data.table import Table

    if not all(row.lstrip().startswith("{") for row in given):
        raise Error('--input: a table model takes a row as a JSON object, such as {"age": 41}')
    return Table.of([read_json("--input", row) for row in given])


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them to ``command`` as one ``options``."""

    @click.option(
        "--label", metavar="COL", help="The label column. [default: the model's, or found]"
    )
    @click.option(
        "--text",
        metavar="COL",
        multiple=True,
        help="A text column; may be repeated. [default: the model's, or found]",
    )
    @click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or number.")
    @click.option("--encoding", metavar="NAME", help="The files' encoding. [default: detected]")
    @click.option("--header/--no-header", default=None, help="Without one, columns go by number.")
    @click.option(
        "--input-format",
        "input_form",
        type=click.Choice(FORMS),
        help="words is a label and then its text; lines has no labels. [default: detected]",
    )
    @wraps(command)
    def wrapped(label: str | None, text: tuple[str, ...], **others: Any) -> None:
        files = FileOptions(*map(others.pop, ("encoding", "sheet", "header", "input_form")))
        command(options=DataOptions(label, text, files), **others)

    return wrapped
