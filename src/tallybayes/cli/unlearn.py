"""``tallybayes unlearn``."""

import click

from tallybayes.cli.data import DataOptions, data_options
from tallybayes.cli.options import jobs_option
from tallybayes.cli.updating import update
from tallybayes.text.model import TextModel


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@data_options
@jobs_option
def unlearn(model: str, data: tuple[str, ...], options: DataOptions, n_jobs: int | None) -> None:
    """Take labelled texts out of a model, exactly as they were learned.

    \b
    Example:
      tallybayes unlearn reviews.tally withdrawn.csv
    """
    update(model, TextModel.unlearn, "Unlearn", data, options, n_jobs)
