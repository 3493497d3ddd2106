"""``tallybayes merge``."""

import click

from tallybayes import modelfile
from tallybayes.cli.terminal import notice
from tallybayes.cli.updating import budget_option, with_budget
from tallybayes.core.errors import Error
from tallybayes.core.words import counted
from tallybayes.files import locked
from tallybayes.models import check_mergeable
from tallybayes.models import merge as merge_models


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@budget_option
def merge(models: tuple[str, ...], output: str, max_features: int | None) -> None:
    """Merge models into the model of all their rows.

    \b
    Example:
      tallybayes merge january.tally february.tally -o winter.tally
    """
    with locked(output):
        parts = [modelfile.load(path) for path in models]
        for path, part in zip(models, parts, strict=True):
            try:
                check_mergeable(part, parts[0])
            except Error as error:
                raise Error(f"{path}: {error}") from None
        merged = merge_models([with_budget(models[0], parts[0], max_features), *parts[1:]])
        modelfile.save(merged, output)
    notice(f"Wrote {output}, with {counted(merged.counts.documents, merged.NOUN)}.")
