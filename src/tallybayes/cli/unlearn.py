"""``tallybayes unlearn``."""

import click

from tallybayes.cli.data import data_options
from tallybayes.cli.options import jobs_option
from tallybayes.cli.updating import update
from tallybayes.datasets.dataset import DataOptions


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@data_options
@jobs_option
def unlearn(model: str, data: tuple[str, ...], options: DataOptions, n_jobs: int | None) -> None:
    """Take labelled rows out of a model, exactly as they were learned.

    \b
    Example:
      tallybayes unlearn reviews.tally withdrawn.csv
    """
    update(model, "unlearn", data, options, n_jobs)
