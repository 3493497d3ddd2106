"""``tallybayes inspect``."""

import json
from importlib import import_module

import click

from tallybayes import modelfile
from tallybayes.cli.options import json_option, top_option


@click.command()
@click.argument("model")
@top_option(8, "Features a class, and categories a column.")
@json_option
def inspect(model: str, top: int, as_json: bool) -> None:
    """Show a model's settings, classes and strongest features.

    For a table, also its columns, their conditional probabilities and their dependencies.

    \b
    Example:
      tallybayes inspect reviews.tally --top 20
    """
    loaded = modelfile.load(model)
    view = import_module(f"tallybayes.cli.{loaded.KIND}_summary")
    summary = view.summarise(loaded, top)
    if as_json:
        click.echo(json.dumps(summary))
    else:
        view.show(summary)
