"""The options that every command on data shares, and reading files under them."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any, NamedTuple

import click

from tallybayes.cli.terminal import counted, notice
from tallybayes.core.columns import Columns
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes
from tallybayes.sources.batch import Batch, plain_name
from tallybayes.sources.cells import LabelReader, texts_of
from tallybayes.sources.reading import read_batches
from tallybayes.text.examples import Examples

Advance = Callable[[float], None]


class DataOptions(NamedTuple):
    label: str | None
    texts: tuple[str, ...]
    encoding: str | None

    def columns(self, usual: Columns) -> Columns:
        return Columns(self.label or usual.label, self.texts or usual.texts)

    def unlabelled(self, path: str, usual: Columns) -> Iterator[tuple[Batch, list[str]]]:
        """Each batch with all its columns, and its texts."""
        names = self.columns(usual).texts
        for batch in read_batches(path, names, encoding=self.encoding, all_columns=True):
            yield batch, texts_of(batch, names)

    def labelled(
        self, paths: Sequence[str], usual: Columns, classes: Classes, advance: Advance
    ) -> Iterator[Examples]:
        """The labelled rows of some files, with labels of the same type as ``classes``."""
        columns, reader = self.columns(usual), LabelReader(classes)
        if plain_name(columns.label) in map(plain_name, columns.texts):
            raise Error(f"the column {columns.label!r} cannot be both the label and a text")
        for done, path in enumerate(paths):
            rows = skipped = 0
            for batch in read_batches(
                path, (columns.label, *columns.texts), encoding=self.encoding
            ):
                texts, labels = (
                    texts_of(batch, columns.texts),
                    reader.labels_of(batch, columns.label),
                )
                if missing := labels.count(None):
                    texts = [
                        text for text, label in zip(texts, labels, strict=True) if label is not None
                    ]
                    labels = [label for label in labels if label is not None]
                rows, skipped = rows + len(texts), skipped + missing
                if texts:
                    yield Examples.of(texts, labels)
                advance((done + batch.fraction_read) / len(paths))
            if not rows:
                raise Error(f"{batch.file}: there are no rows with a label")
            if skipped:
                notice(f"{batch.file}: skipped {counted(skipped, 'row')} with no label.")


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them to ``command`` as one ``options``."""

    @click.option(
        "--label", metavar="COL", help="The label column. [default: the model's, or label]"
    )
    @click.option(
        "--text",
        metavar="COL",
        multiple=True,
        help="A text column; may be repeated. [default: the model's, or text]",
    )
    @click.option("--encoding", metavar="NAME", help="The files' encoding. [default: detected]")
    @wraps(command)
    def wrapped(
        label: str | None, text: tuple[str, ...], encoding: str | None, **others: Any
    ) -> None:
        command(options=DataOptions(label, text, encoding), **others)

    return wrapped
