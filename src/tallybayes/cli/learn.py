"""``tallybayes learn``."""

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
def learn(model: str, data: tuple[str, ...], options: DataOptions, n_jobs: int | None) -> None:
    """Add labelled texts to a model. New words and classes are welcome.

    \b
    Example:
      tallybayes learn reviews.tally new-reviews.csv
    """
    update(model, TextModel.learn, "Learn", data, options, n_jobs)
