"""Some files, which can be read any number of times."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple, Self

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes
from tallybayes.core.threads import read_ahead
from tallybayes.core.words import counted
from tallybayes.datasets.roles import Finder, Roles
from tallybayes.models import Inputs, Labelled, Model
from tallybayes.sources.batch import Batch, as_objects, listed
from tallybayes.sources.cells import LabelReader, texts_of
from tallybayes.sources.headers import are_labels, is_value
from tallybayes.sources.names import ALSO_LABELS, USUAL_NAMES
from tallybayes.sources.options import FileOptions, Hints
from tallybayes.sources.reading import DataFile, expanded
from tallybayes.text.examples import Examples
from tallybayes.text.model import TextModel

Advance = Callable[[float], None]

log = logging.getLogger("tallybayes")


class DataOptions(NamedTuple):
    """What the user says about the files, in place of what would be guessed."""

    label: str | None = None
    texts: tuple[str, ...] = ()
    files: FileOptions = FileOptions()

    def roles_for(self, model: Model) -> Roles:
        label = self.label or model.columns.label
        if isinstance(model, TextModel):
            return Roles(label, self.texts or model.columns.texts, classes=model.classes)
        if self.texts:
            raise Error("--text is for text models; a table model finds its columns by name")
        names = tuple(column.name for column in model.spec.encoder.columns if model.spec.is_named)
        return Roles(label, (), names, len(model.spec.columns), model.classes)


class Part(NamedTuple):
    """A file, with its own names for the columns."""

    file: DataFile
    roles: Roles

    def batches(self, whole: bool) -> Iterator[Batch]:
        label, texts, needed, *_ = self.roles
        names = [*filter(None, [label]), *texts, *needed]
        return self.file.batches(list(dict.fromkeys(names)), whole=whole or not texts)

    def inputs_of(self, batch: Batch) -> Inputs:
        if self.roles.texts:
            return texts_of(batch, self.roles.texts)
        from tallybayes.tables.data.table import Table

        kept = [at for at, name in enumerate(batch.names) if not name or name != self.roles.label]
        names = tuple(batch.names[at].strip() or f"Unnamed: {at}" for at in kept)
        columns, is_named = [batch.columns[at] for at in kept], self.file.reader.has_header
        return Table(names, columns, len(batch.numbers), is_named, is_file=True, place=batch.place)

    def unlabelled(self) -> Generator[tuple[Batch, Inputs], None, None]:
        for batch in self.batches(whole=True):
            yield batch, self.inputs_of(batch)

    def labelled(self, reader: LabelReader) -> Generator[tuple[Batch, Labelled], None, None]:
        """Each batch, and those of its rows that have a label."""
        for batch in self.batches(whole=False):
            classes, labels = reader.labels_of(batch, self.roles.label)
            if self.roles.label in classes:
                _refuse_a_second_header(batch, labels == classes.index(self.roles.label))
            yield batch, _examples(self.inputs_of(batch), classes, labels)


class Dataset:
    def __init__(self, paths: Sequence[str], options: DataOptions) -> None:
        self.paths, self.options = list(expanded(paths)), options
        if not self.paths:
            raise Error("there are no files to read")
        self._stack = ExitStack()
        self._files: dict[str, DataFile] = {}
        self._guessed: dict[str, Hints] = {}  # files whose header the user is yet to hear of
        self._told: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def find_roles(self, kind: str | None) -> Roles:
        """What a new model should learn, going by the first file."""
        file = self._file(self.paths[0], Roles("label", ("text",)), True)
        return Finder(file, self.options.label, self.options.texts).for_training(kind)

    def parts(self, roles: Roles, is_labelled: bool) -> Iterator[Part]:
        for path in self.paths:
            file = self._file(path, roles, is_labelled)
            texts = self.options.texts if roles.texts else ()
            own = Finder(file, self.options.label, texts).for_model(roles, is_labelled)
            if own.label in own.texts:
                raise Error(f"the column {own.label!r} cannot be both the label and a text")
            if hints := self._guessed.pop(path, None):
                _tell_of_header(file, hints)
            yield Part(file, own)

    def unlabelled(
        self, roles: Roles, advance: Advance = lambda _: None
    ) -> Iterator[tuple[Batch, Inputs]]:
        """Each batch with all its columns, and its inputs."""
        for done, part in enumerate(self.parts(roles, is_labelled=False)):
            for batch, inputs in self._ahead(part.unlabelled()):
                yield batch, inputs
                advance((done + batch.fraction_read) / len(self.paths))

    def first_classes(self, roles: Roles) -> Classes:
        """The labels of the first batch, which settle the type and spelling of all."""
        with closing(next(self.parts(roles, is_labelled=True)).labelled(LabelReader())) as batches:
            return next(batches)[1].classes

    def labelled(
        self, roles: Roles, classes: Classes = (), advance: Advance = lambda _: None
    ) -> Iterator[Labelled]:
        """The rows that have a label, of the same type as ``classes``."""
        reader = LabelReader(classes)
        for done, part in enumerate(self.parts(roles, is_labelled=True)):
            rows = kept = 0
            for batch, examples in self._ahead(part.labelled(reader)):
                rows, kept = rows + len(batch.numbers), kept + len(examples.labels)
                if len(examples.labels):
                    yield examples
                advance((done + batch.fraction_read) / len(self.paths))
            self.account(part.file.name, rows, kept)

    def account(self, file: str, rows: int, kept: int) -> None:
        """Say once, however often a file is read, how many of its rows had no label."""
        if not kept:
            raise Error(f"{file}: there are no rows with a label")
        if kept < rows and file not in self._told:
            self._told.add(file)
            log.warning("%s: skipped %s with no label.", file, counted(rows - kept, "row"))

    def _ahead(self, batches: Generator[Any, None, None]) -> Iterator[Any]:
        """Reading stops before the files close, even if the caller has failed midway."""
        return self._stack.enter_context(closing(read_ahead(batches)))

    def _file(self, path: str, roles: Roles, is_labelled: bool) -> DataFile:
        if path not in self._files:
            label, texts, options = self.options
            names = (label or roles.label, *(texts or roles.texts), *roles.needed, "label", "text")
            is_text = bool(roles.texts) and not any(map(str.isdigit, texts))
            classes = frozenset(plain_name(str(name)) for name in roles.classes)
            wanted = tuple(name for name in names if not name.isdigit())
            hints = Hints(wanted, is_labelled, is_text, classes)
            self._files[path] = DataFile(path, options, hints, self._stack)
            if options.header is None:
                self._guessed[path] = hints
        return self._files[path]


def _tell_of_header(file: DataFile, hints: Hints) -> None:
    """A wrong guess would add a row or lose one, so the user hears of any that has no proof."""
    if not file.reader.has_header:
        log.warning("%s: reading it without a header; --header says it has one.", file.name)
    elif file.is_grid and not _has_proof_of_header(file, hints):
        names = listed(file.names[:3])
        log.warning("%s: its header starts %s; --no-header says it has none.", file.name, names)


def _has_proof_of_header(file: DataFile, hints: Hints) -> bool:
    """A familiar name is proof, unless it is the only one and could be the first row's label."""
    wanted, names = set(map(plain_name, hints.names)), list(map(plain_name, file.names))
    familiar = [at for at, name in enumerate(names) if name in USUAL_NAMES or name in wanted]
    if len(familiar) != 1 or len(names) == 1:
        return bool(familiar)
    (at,) = familiar
    is_doubtful = names[at] in ALSO_LABELS or any(map(is_value, names))
    # "text" is always wanted, whatever the user and the model say.
    is_asked_for = names[at] in wanted - {"text"}
    return is_asked_for or not (is_doubtful and are_labels(file.preview().columns[at]))


def _refuse_a_second_header(batch: Batch, could_be: Array) -> None:
    row = int(could_be.argmax())
    cells = (as_objects(column[row : row + 1])[0] for column in batch.columns)
    if [str(cell).lstrip("\ufeff") for cell in cells] == list(batch.names):
        raise batch.error(row, "this repeats the header; give joined files one by one instead")


def _examples(inputs: Inputs, classes: Classes, labels: Array) -> Labelled:
    is_text = isinstance(inputs, list)
    if labels.min(initial=0) < 0:
        rows = np.flatnonzero(labels >= 0)
        inputs = [inputs[row] for row in rows] if is_text else inputs[rows]
        labels = labels[rows]
    fields = inputs, classes, labels.astype(np.uint16), np.ones(len(labels))
    if is_text:
        return Examples(*fields)
    from tallybayes.tables.data.examples import TableExamples

    return TableExamples(*fields)
