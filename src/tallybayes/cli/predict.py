"""``tallybayes predict``."""

import codecs
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from tallybayes import modelfile
from tallybayes.cli.data import data_options, read_inputs
from tallybayes.cli.options import connect, jobs_option, read_json, scheduler_option
from tallybayes.cli.terminal import progress
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.files import check_writable, replacing
from tallybayes.models import Model
from tallybayes.outputs.predictions import Deciding, Predictions
from tallybayes.outputs.writers import WRITERS


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option(
    "--input",
    "inputs",
    metavar="TEXT",
    multiple=True,
    help="A text, or a row in JSON, instead of DATA.",
)
@click.option(
    "--format", "form", type=click.Choice(list(WRITERS)), help="[default: by FILE, or csv]"
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@click.option(
    "--costs",
    metavar="JSON",
    help="costs[true][predicted], or a file of them: predict the cheapest.",
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Give no label where no class is this likely.",
)
@data_options
@scheduler_option
@jobs_option
def predict(
    model: str,
    data: tuple[str, ...],
    inputs: tuple[str, ...],
    form: str | None,
    output: str | None,
    costs: str | None,
    min_confidence: float | None,
    options: DataOptions,
    scheduler: str | None,
    n_jobs: int | None,
) -> None:
    """Predict a label for each row of DATA.

    DATA may be - for standard input.

    \b
    Examples:
      tallybayes predict reviews.tally new.csv -o predicted.csv
      tallybayes predict reviews.tally --input "A fine film" --format jsonl
      tallybayes predict reviews.tally new.csv --costs '{"bad": {"good": 5}}'
    """
    if bool(data) == bool(inputs):
        raise click.UsageError("Give either DATA or --input.")
    output = None if output == "-" else output
    suffix = Path(output or "").suffix[1:].lower()
    form = form or (suffix if suffix in WRITERS else "csv")
    if form == "xlsx" and not output:
        raise click.UsageError("A workbook needs -o FILE.")
    if output:
        check_writable(output, inputs=[model, *data, costs or model])
    loaded = modelfile.load(model)
    deciding = Deciding(costs and read_json("--costs", costs), min_confidence)
    is_shown = bool(output) or not sys.stdout.isatty()
    with progress("Predicting", shown=is_shown) as advance, _opened(output, form) as file:
        if inputs:
            WRITERS[form](file, [_of_inputs(loaded, inputs, deciding)])
            return
        with Dataset(data, options) as dataset:
            if not scheduler:
                batches = dataset.unlabelled(options.roles_for(loaded), advance)
                WRITERS[form](file, deciding.of_batches(loaded, batches, n_jobs))
                return
            with connect(scheduler) as client:
                from tallybayes.cluster import files

                files.predict(client, dataset, loaded, deciding, form, file, advance)


def _of_inputs(model: Model, inputs: Sequence[str], deciding: Deciding) -> Predictions:
    given = read_inputs(model, inputs)
    names, cells = (["text"], [given]) if model.KIND == "text" else (given.names, given.columns)
    return deciding.of(names, list(map(list, cells)), model.classes, model.probabilities(given))


@contextmanager
def _opened(output: str | None, form: str) -> Iterator[BinaryIO]:
    if not output:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        if form == "csv":
            file.write(codecs.BOM_UTF8)  # or Excel would not read it as UTF-8
        yield file
