"""``tallybayes explain``."""

import json

import click

from tallybayes import modelfile, models
from tallybayes.cli.data import data_options, read_inputs
from tallybayes.cli.messages import printable
from tallybayes.cli.options import json_option, top_option
from tallybayes.cli.terminal import print_weights
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term
from tallybayes.core.words import counted
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.datasets.roles import Roles


@click.command()
@click.argument("model")
@click.argument("data", required=False)
@click.option("--input", "given", metavar="TEXT", help="A text, or a row in JSON, instead of DATA.")
@click.option(
    "--row", type=click.IntRange(min=1), metavar="N", help="The row of DATA; 1 is the first."
)
@top_option(15, "Terms to list.")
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
        terms = [term._asdict() for term in explanation.terms]
        click.echo(json.dumps(explanation._asdict() | {"terms": terms}))
    else:
        _print(explanation, top, "Words" if loaded.KIND == "text" else "Cell")


def _read_row(dataset: Dataset, roles: Roles, row: int) -> models.Inputs:
    passed = 0
    for _, inputs in dataset.unlabelled(roles):
        if row <= passed + len(inputs):
            return inputs[row - passed - 1 : row - passed]
        passed += len(inputs)
    raise Error(f"{dataset.paths[0]}: there is no row {row}, only {counted(passed, 'row')}")


def _print(explanation: Explanation, top: int, heading: str) -> None:
    label, rival, terms = explanation.label, explanation.rival, explanation.terms
    click.echo(printable(f"{label}, with probability {explanation.probability:.4f}"))
    if rival is None:
        click.echo("The model can predict no other class.")
        return
    if not terms:
        click.echo("The model knows none of these words, so this is the prior.")
    total = Term(f"(in all: the log odds against {rival})", explanation.score)
    click.echo()
    print_weights(
        terms, top, [Term("(baseline)", explanation.baseline), total], label, rival, heading
    )
