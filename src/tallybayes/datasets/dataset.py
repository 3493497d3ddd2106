"""Some files, which can be read any number of times."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import IO, NamedTuple, Self

import numpy as np

from tallybayes.core.columns import Columns, find_name, plain_name
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes
from tallybayes.core.words import counted
from tallybayes.models import Inputs, Labelled, Model
from tallybayes.sources.batch import Batch
from tallybayes.sources.cells import LabelReader, texts_of
from tallybayes.sources.reading import read_batches
from tallybayes.text.examples import Examples
from tallybayes.text.model import TextModel

Advance = Callable[[float], None]

log = logging.getLogger("tallybayes")


class Roles(NamedTuple):
    """What each column of the files is for. Without ``texts``, all but the label are a table."""

    label: str
    texts: tuple[str, ...]
    needed: tuple[str, ...] = ()  # of the table's columns

    @property
    def columns(self) -> Columns:
        return Columns(self.label, self.texts)


class DataOptions(NamedTuple):
    """What the user says about the files, in place of what would be guessed."""

    label: str | None = None
    texts: tuple[str, ...] = ()
    encoding: str | None = None

    def roles_for(self, model: Model) -> Roles:
        label = self.label or model.columns.label
        if isinstance(model, TextModel):
            return Roles(label, self.texts or model.columns.texts)
        if self.texts:
            raise Error("--text is for text models; a table model finds its columns by name")
        columns = model.spec.encoder.columns * model.spec.is_named
        return Roles(label, (), tuple(column.name for column in columns))


class Dataset:
    def __init__(self, paths: Sequence[str], options: DataOptions) -> None:
        self.paths, self.options = paths, options
        self._spools: dict[str, IO[bytes]] = {}
        self._told: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for spool in self._spools.values():
            spool.close()

    def preview(self, wanted: Sequence[str]) -> Batch:
        """The first rows, with all their columns."""
        with closing(self._read(self.paths[0], wanted, True)) as batches:
            return next(batches)

    def unlabelled(self, roles: Roles) -> Iterator[tuple[Batch, Inputs]]:
        """Each batch with all its columns, and its inputs."""
        for path in self.paths:
            for batch in self._read(path, (*roles.texts, *roles.needed), True):
                yield batch, inputs_of(batch, roles)

    def labelled(
        self, roles: Roles, classes: Classes = (), advance: Advance = lambda _: None
    ) -> Iterator[Labelled]:
        """The rows that have a label, of the same type as ``classes``."""
        if plain_name(roles.label) in map(plain_name, roles.texts):
            raise Error(f"the column {roles.label!r} cannot be both the label and a text")
        reader, wanted = LabelReader(classes), (roles.label, *roles.texts, *roles.needed)
        for done, path in enumerate(self.paths):
            rows = skipped = 0
            for batch in self._read(path, wanted, not roles.texts):
                examples = _examples(inputs_of(batch, roles), reader.labels_of(batch, roles.label))
                rows += len(examples.labels)
                skipped += len(batch.numbers) - len(examples.labels)
                if len(examples.labels):
                    yield examples
                advance((done + batch.fraction_read) / len(self.paths))
            if not rows:
                raise Error(f"{batch.file}: there are no rows with a label")
            if skipped and path not in self._told:
                self._told.add(path)
                log.warning("%s: skipped %s with no label.", batch.file, counted(skipped, "row"))

    def _read(
        self, path: str, wanted: Sequence[str], all_columns: bool
    ) -> Generator[Batch, None, None]:
        return read_batches(
            path,
            wanted,
            encoding=self.options.encoding,
            all_columns=all_columns,
            spools=self._spools,
        )


def inputs_of(batch: Batch, roles: Roles) -> Inputs:
    if roles.texts:
        return texts_of(batch, roles.texts)
    from tallybayes.tables.data.table import Table

    label = find_name(batch.names, roles.label)
    kept = [place for place in range(len(batch.names)) if place != label]
    names = tuple(batch.names[place].strip() for place in kept)
    columns = [batch.columns[place] for place in kept]
    return Table.of(Table(names, columns, len(batch.numbers), place=batch.place))


def _examples(inputs: Inputs, labels: list[object]) -> Labelled:
    is_text = isinstance(inputs, list)
    if None in labels:
        rows = [row for row, label in enumerate(labels) if label is not None]
        inputs = [inputs[row] for row in rows] if is_text else inputs[np.array(rows, np.int64)]
        labels = [labels[row] for row in rows]
    if is_text:
        return Examples.of(inputs, labels)
    from tallybayes.tables.data.examples import TableExamples

    return TableExamples.of(inputs, labels)
