"""Replacing files so that nothing is ever half-written or lost."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from tallybayes.core.errors import Error

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Write beside ``path``, and take its place only once everything is on disk.

    ``mode`` is for a new file. One that is replaced keeps its own.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:  # a pipe or a device cannot be replaced
            yield device
        return
    target = Path(path).resolve()  # a link stays a link
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait until no other command is changing ``path``, if there is such a file."""
    if not os.path.isfile(path):
        yield
        return
    from filelock import FileLock

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def check_writable(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse, before any long work, an output that has no folder or that would destroy an input."""
    if not Path(path).resolve().parent.is_dir():
        raise Error(f"{os.fspath(path)}: its folder does not exist")
    if os.path.isfile(path) and any(
        os.path.samefile(item, place)
        for item in filter(os.path.exists, inputs)
        for place in (path, *Path(path).resolve().parents)  # an input may be a folder
    ):
        raise Error(f"{os.fspath(path)}: the output would replace one of the inputs")
