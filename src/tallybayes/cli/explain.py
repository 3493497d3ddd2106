"""``tallybayes explain``."""

import json
import os
import sys

import click

from tallybayes import modelfile, models
from tallybayes.cli.data import data_options, read_inputs
from tallybayes.cli.options import json_option, top_option
from tallybayes.core.display.shading import Run, key_of, runs_of
from tallybayes.core.display.wording import TERMS_LISTED, as_text
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.datasets.roles import Roles

# Of the 256 colours, so that no theme changes them: blues for a class, and oranges against it.
_BACKGROUNDS = {1: 153, 2: 117, 3: 75, -1: 223, -2: 215, -3: 208}
_BLACK = 16


@click.command()
@click.argument("model")
@click.argument("data", required=False)
@click.option("--input", "given", metavar="TEXT", help="A text, or a row in JSON, instead of DATA.")
@click.option(
    "--row", type=click.IntRange(min=1), metavar="N", help="The row of DATA; 1 is the first."
)
@top_option(TERMS_LISTED, "Terms to list.")
@data_options
@json_option
def explain(
    model: str,
    data: str | None,
    given: str | None,
    row: int | None,
    top: int,
    options: DataOptions,
    as_json: bool,
) -> None:
    """Show the words or columns behind one prediction.

    \b
    Examples:
      tallybayes explain reviews.tally --input "Not a dull moment"
      tallybayes explain reviews.tally held-out.csv --row 12
    """
    if (given is None) == (data is None) or (data is None) != (row is None):
        raise click.UsageError("Give either --input, or DATA with --row.")
    loaded = modelfile.load(model)
    if data and row:
        with Dataset([data], options) as dataset:
            one = _read_row(dataset, options.roles_for(loaded), row)
    else:
        one = read_inputs(loaded, [given or ""])
    explanation = models.explain(loaded, one)
    if as_json:
        click.echo(json.dumps(explanation.as_json()))
    else:
        has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        is_shown = has_colour and explanation.text and explanation.terms
        click.echo(as_text(explanation, top, _highlighted(explanation) if is_shown else ""))


def _read_row(dataset: Dataset, roles: Roles, row: int) -> models.Inputs:
    passed = 0
    for _, inputs in dataset.unlabelled(roles):
        if row <= passed + len(inputs):
            return inputs[row - passed - 1 : row - passed]
        passed += len(inputs)
    raise Error(f"{dataset.paths[0]}: there is no row {row}, only {counted(passed, 'row')}")


def _highlighted(explanation: Explanation) -> str:
    """The text in colour, and a key to the colours."""

    def line(runs: list[Run]) -> str:
        return "".join(
            click.style(text, fg=_BLACK, bg=_BACKGROUNDS[level], underline=level < 0)
            if level
            else text
            for text, level in runs
        )

    return f"{line(runs_of(explanation))}\n{line(key_of(explanation))}"
