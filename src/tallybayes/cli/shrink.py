"""``tallybayes shrink``."""

import os

import click

from tallybayes import modelfile
from tallybayes.cli.terminal import notice
from tallybayes.core.errors import Error
from tallybayes.core.words import counted
from tallybayes.files import check_writable, locked
from tallybayes.text.model import TextModel


@click.command()
@click.argument("model")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option(
    "--features", type=click.IntRange(min=1), metavar="N", required=True, help="The most to keep."
)
def shrink(model: str, output: str, features: int) -> None:
    """Make a smaller text model, with only the commonest features. It cannot unlearn.

    \b
    Example:
      tallybayes shrink reviews.tally -o small.tally --features 100000
    """
    check_writable(output, inputs=[model])
    whole = modelfile.load(model)
    if not isinstance(whole, TextModel):
        raise Error(f"{model}: only a text model can be shrunk")
    small = whole.shrunk(features)
    with locked(output):
        modelfile.save(small, output)
    kept = f"{small.counts.features:,} of {counted(whole.counts.features, 'feature')}"
    sizes = [f"{os.path.getsize(path) / 1e3:,.0f}" for path in (output, model)]
    notice(f"Wrote {output}, with {kept}, in {sizes[0]} of {sizes[1]} kB.")
