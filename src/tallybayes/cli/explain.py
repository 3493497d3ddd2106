"""``tallybayes explain``."""

import json

import click

from tallybayes import modelfile
from tallybayes.cli.data import DataOptions, data_options
from tallybayes.cli.messages import printable
from tallybayes.cli.options import json_option, top_option
from tallybayes.cli.terminal import counted, print_weights
from tallybayes.core.columns import Columns
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation, Term
from tallybayes.text import explaining


@click.command()
@click.argument("model")
@click.argument("data", required=False)
@click.option("--input", "given", metavar="TEXT", help="A text, instead of DATA.")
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
    """Show the words behind one prediction.

    \b
    Examples:
      tallybayes explain reviews.tally --input "Not a dull moment"
      tallybayes explain reviews.tally held-out.csv --row 12
    """
    if (given is None) == (data is None) or (data is None) != (row is None):
        raise click.UsageError("Give either --input, or DATA with --row.")
    loaded = modelfile.load(model)
    text = _read_row(data, row, options, loaded.columns) if data and row else given or ""
    explanation = explaining.explain(loaded, text)
    if as_json:
        terms = [term._asdict() for term in explanation.terms]
        click.echo(json.dumps(explanation._asdict() | {"terms": terms}))
    else:
        _print(explanation, top)


def _read_row(path: str, row: int, options: DataOptions, columns: Columns) -> str:
    passed = 0
    for _, texts in options.unlabelled(path, columns):
        if row <= passed + len(texts):
            return texts[row - passed - 1]
        passed += len(texts)
    raise Error(f"{path}: there is no row {row}, only {counted(passed, 'row')}")


def _print(explanation: Explanation, top: int) -> None:
    label, rival, terms = explanation.label, explanation.rival, explanation.terms
    click.echo(printable(f"{label}, with probability {explanation.probability:.4f}"))
    if rival is None:
        click.echo("The model can predict no other class.")
        return
    if not terms:
        click.echo("The model knows none of these words, so this is the prior.")
    total = Term(f"(in all: the log odds against {rival})", explanation.score)
    click.echo()
    print_weights(terms, top, [Term("(baseline)", explanation.baseline), total], label, rival)
