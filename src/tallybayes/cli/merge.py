"""``tallybayes merge``."""

import click

from tallybayes import modelfile
from tallybayes.cli.terminal import counted, notice
from tallybayes.core.errors import Error
from tallybayes.files import locked
from tallybayes.text.model import TextModel


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
def merge(models: tuple[str, ...], output: str) -> None:
    """Merge models into the model of all their texts.

    \b
    Example:
      tallybayes merge january.tally february.tally -o winter.tally
    """
    with locked(output):
        parts = [modelfile.load(path) for path in models]
        for path, part in zip(models, parts, strict=True):
            try:
                part.check_merges_with(parts[0])
            except Error as error:
                raise Error(f"{path}: {error}") from None
        merged = TextModel.merge(parts)
        modelfile.save(merged, output)
    notice(f"Wrote {output}, with {counted(merged.counts.documents, 'text')}.")
