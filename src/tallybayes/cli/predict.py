"""``tallybayes predict``."""

import codecs
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from tallybayes import modelfile
from tallybayes.cli.data import data_options, read_inputs
from tallybayes.cli.options import jobs_option, read_json
from tallybayes.cli.terminal import progress
from tallybayes.core.arrays import Array
from tallybayes.core.decisions import decide
from tallybayes.datasets.dataset import Advance, DataOptions, Dataset
from tallybayes.files import check_writable, replacing
from tallybayes.outputs.predictions import WRITERS, Predictions, by_class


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
    n_jobs: int | None,
) -> None:
    """Predict a label for each row of DATA, which may be - for standard input.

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
    matrix = None if costs is None else by_class(read_json("--costs", costs), loaded.classes)

    def decided(
        names: Sequence[str], columns: Sequence[Sequence[Any]], probabilities: Array
    ) -> Predictions:
        choices = decide(probabilities, loaded.classes, matrix, min_confidence)
        return Predictions(names, columns, loaded.classes, probabilities, choices)

    def batches(advance: Advance) -> Iterator[Predictions]:
        if not data:
            given = read_inputs(loaded, inputs)
            names, cells = (
                (["text"], [given]) if loaded.KIND == "text" else (given.names, given.columns)
            )
            yield decided(names, list(cells), loaded.probabilities(given))
            return
        with Dataset(data, options) as dataset:
            for batch, given in dataset.unlabelled(options.roles_for(loaded)):
                for rows, probabilities in loaded.probabilities_in_parts(given, n_jobs):
                    columns = [column[rows] for column in batch.columns]
                    yield decided(batch.names, columns, probabilities)
                advance(batch.fraction_read)

    with progress("Predicting", shown=bool(output) or not sys.stdout.isatty()) as advance:
        if not output:
            WRITERS[form](sys.stdout.buffer, batches(advance))
            sys.stdout.buffer.flush()
            return
        with replacing(output) as file:
            if form == "csv":
                file.write(codecs.BOM_UTF8)  # or Excel would not read it as UTF-8
            WRITERS[form](file, batches(advance))
