"""Reading a folder of texts, a file for each, in a subfolder for each class."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_LINE_BYTES
from tallybayes.sources.batch import Batch, in_batches
from tallybayes.sources.decoding import find_encoding, not_valid

# What operating systems and archivers leave behind.
_LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx"})
_USUAL_BYTES = 1 << 16


def files_in(folder: str, below: str = "") -> Iterator[str]:
    """Paths relative to ``folder``, in order, without hidden files."""
    with os.scandir(os.path.join(folder, below)) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _LITTER:
            continue
        if entry.is_dir():
            yield from files_in(folder, f"{below}{entry.name}/")
        elif entry.is_file():
            yield below + entry.name


class Folder(NamedTuple):
    """A file outside any subfolder has no label."""

    path: str
    files: list[str]
    encoding: str
    names: tuple[str, ...] = ("file", "label", "text")
    has_header: bool = True

    @classmethod
    def of(cls, path: str, encoding: str | None) -> "Folder":
        if not (files := list(files_in(path))):
            raise Error(f"{path}: the folder has no files")
        if {"train", "test"} <= {file.partition("/")[0].lower() for file in files}:
            raise Error(f"{path}: train and test are not classes; give one of those subfolders")
        # One encoding for all, since a single short file gives too little to go on.
        contents = (_read(os.path.join(path, file)) + b"\n" for file in files)
        return cls(path, files, find_encoding(path, contents, encoding))

    def batches(self, size: int) -> Iterator[Batch]:
        done, rows = 0, ((file, len(text := self._text(file)), text) for file in self.files)
        for files, texts in in_batches(rows, size):
            labels = [file.rpartition("/")[0].partition("/")[0] for file in files]
            done += len(files)
            columns = [files, labels, texts]
            yield Batch(self.path, self.names, columns, files, "file", done / len(self.files))

    def _text(self, file: str) -> str:
        path = os.path.join(self.path, file)
        try:
            return _read(path).decode(self.encoding).removeprefix("\ufeff")
        except UnicodeError:
            raise not_valid(path, self.encoding) from None


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        if len(data := file.read(_USUAL_BYTES)) == _USUAL_BYTES:
            if os.fstat(file.fileno()).st_size > MAX_LINE_BYTES:
                raise Error(f"{path}: over the limit of {MAX_LINE_BYTES:,} bytes for one text")
            data += file.readall()
    return data
