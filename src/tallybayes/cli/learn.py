"""``tallybayes learn``."""

import click

from tallybayes.cli.data import data_options
from tallybayes.cli.options import jobs_option
from tallybayes.cli.updating import budget_option, update
from tallybayes.datasets.dataset import DataOptions


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@data_options
@budget_option
@jobs_option
def learn(
    model: str,
    data: tuple[str, ...],
    options: DataOptions,
    max_features: int | None,
    n_jobs: int | None,
) -> None:
    """Add labelled rows to a model. New words, categories and classes are welcome.

    \b
    Example:
      tallybayes learn reviews.tally new-reviews.csv
    """
    update(model, "learn", data, options, n_jobs, max_features)
