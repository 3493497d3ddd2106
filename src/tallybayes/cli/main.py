"""The ``tallybayes`` command."""

import click

from tallybayes import __version__
from tallybayes.cli.group import Commands


@click.group(
    cls=Commands,
    package="tallybayes.cli",
    homes=(
        "train",
        "predict",
        "evaluate",
        "crossval",
        "explain",
        "learn",
        "unlearn",
        "merge",
        "inspect",
        "serve",
        "mail.main:mail",
    ),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="tallybayes")
def main() -> None:
    """Classify text and tables, and filter mail, with naive Bayes.

    \b
    Example:
      tallybayes train reviews.csv -o reviews.tally
      tallybayes predict reviews.tally --input "A fine film"
    """
