"""Reading a file in whichever format it has."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import IO

from tallybayes.sources import batch
from tallybayes.sources.batch import Batch, Reader
from tallybayes.sources.decoding import CHUNK_BYTES, blocks_of, find_encoding, lines_of
from tallybayes.sources.delimited import Delimited
from tallybayes.sources.folders import Folder, files_in
from tallybayes.sources.options import FileOptions, Hints
from tallybayes.sources.sniffing import sniff
from tallybayes.sources.source import STDIN, Source, open_source, spool

_PARQUET_SIGNATURE = b"PAR1"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PART_SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".csv.gz", ".tsv.gz", ".jsonl.gz")
_PREVIEW_CHARACTERS = 500_000


class DataFile:
    """A file, a folder of texts or standard input, which can be read any number of times."""

    def __init__(self, path: str, options: FileOptions, hints: Hints, stack: ExitStack) -> None:
        """``stack`` is given what must be closed."""
        self.path, self.name = path, "standard input" if path == STDIN else path
        self.reader: Reader | Folder
        if path != STDIN and os.path.isdir(path):
            self.reader, self.copy = Folder.of(path, options.encoding), None
            return
        self.copy = _copy_of_a_pipe(path, stack)
        with open_source(path, self.copy) as source:
            self.reader = _reader_of(source, options, hints)

    @property
    def names(self) -> Sequence[str]:
        return self.reader.names

    @property
    def is_grid(self) -> bool:
        """Whether its names, if it has any, are a row like the others."""
        return isinstance(self.reader, Delimited) or hasattr(self.reader, "sheet")

    def batches(
        self, needed: Sequence[str], *, whole: bool, size: int | None = None
    ) -> Generator[Batch, None, None]:
        """At least one batch. It has the ``needed`` ones of `names`, and all if ``whole``."""
        is_empty = True
        for found in self._batches(needed, whole, size or batch.BATCH_CHARACTERS):
            is_empty = False
            yield found
        if is_empty:
            yield Batch(self.name, self.names, [[] for _ in self.names], [], "row", 1.0)

    def restrict(self, rows: range) -> None:
        """Read only these rows of a Parquet file."""
        self.reader = self.reader._replace(rows=rows)  # type: ignore[union-attr, call-arg]

    def preview(self) -> Batch:
        with closing(self.batches((), whole=True, size=_PREVIEW_CHARACTERS)) as batches:
            return next(batches)

    def _batches(self, needed: Sequence[str], whole: bool, size: int) -> Iterator[Batch]:
        if isinstance(self.reader, Folder):
            yield from self.reader.batches(size)
            return
        with open_source(self.path, self.copy) as source:
            yield from self.reader.batches(source, needed, whole, size)


def expanded(paths: Iterable[str]) -> Iterator[str]:
    """A folder of data files, as clusters write them, stands for those files."""
    for path in paths:
        is_flat = path != STDIN and os.path.isdir(path) and not next(os.walk(path))[1]
        files = [file for file in files_in(path) if not file.startswith("_")] if is_flat else []
        if files and all(file.lower().endswith(_PART_SUFFIXES) for file in files):
            yield from (os.path.join(path, file) for file in files)
        else:
            yield path


def parquet_rows(path: str) -> int:
    """0 for a file of another format, which cannot be read in parts."""
    if os.path.isdir(path):
        return 0
    with open_source(path) as source:
        if source.start(len(_PARQUET_SIGNATURE)) != _PARQUET_SIGNATURE:
            return 0
        from tallybayes.sources.parquet import Parquet

        return len(Parquet.of(source).rows)


def read_lines(path: str) -> list[str]:
    with ExitStack() as stack, open_source(path, _copy_of_a_pipe(path, stack)) as source:
        encoding = find_encoding(source.name, source.chunks(CHUNK_BYTES), None)
        return list(lines_of(blocks_of(source, encoding, CHUNK_BYTES)))


def _copy_of_a_pipe(path: str, stack: ExitStack) -> IO[bytes] | None:
    return None if path != STDIN and os.path.isfile(path) else stack.enter_context(spool(path))


def _reader_of(source: Source, options: FileOptions, hints: Hints) -> Reader:
    signature = source.start(len(_PARQUET_SIGNATURE))
    if signature == _PARQUET_SIGNATURE:
        from tallybayes.sources.parquet import Parquet

        return Parquet.of(source)
    if signature in _WORKBOOK_SIGNATURES:
        from tallybayes.sources.workbook import Workbook

        return Workbook.of(source, options, hints)
    return sniff(source, options, hints)
