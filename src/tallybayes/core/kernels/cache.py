"""Where a kernel's machine code is kept between runs.

Each kernel has a folder named after all the source that it reaches, with a file for each
signature and processor. A file starts with its digest, so one that is half written or damaged is
only made again.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import platformdirs

_DIGEST_BYTES = 32
_COMPILER = ("compiler.py", "entry.py", "loader.py")
# These change the machine code.
_SETTINGS = (
    "NUMBA_BOUNDSCHECK",
    "NUMBA_DEBUGINFO",
    "NUMBA_DISABLE_JIT",
    "NUMBA_ENABLE_PROFILING",
    "NUMBA_LOOP_VECTORIZE",
    "NUMBA_OPT",
    "NUMBA_SLP_VECTORIZE",
)


class KernelCache:
    """The cache of one kernel. Its folder is ``None`` where there can be no cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.folder: Path | None = None
        if root := _writable_root():
            with suppress(OSError):  # the source is no file, as in a zip archive
                self.folder = root / f"{function.__name__.strip('_')}-{_fingerprint(function)}"

    @cached_property
    def is_filled(self) -> bool:
        """Whether an earlier process compiled the kernel."""
        return self.folder is not None and os.path.isdir(self.folder)

    def read(self, name: str) -> bytes | None:
        if self.folder:
            with suppress(OSError):
                data = _file(self.folder, name).read_bytes()
                if data[:_DIGEST_BYTES] == hashlib.sha256(code := data[_DIGEST_BYTES:]).digest():
                    return code
        return None

    def write(self, name: str, code: bytes) -> None:
        if self.folder:
            with suppress(OSError):  # a full disk need not stop a kernel that is compiled
                self.folder.mkdir(exist_ok=True)
                _file(self.folder, name).write_bytes(hashlib.sha256(code).digest() + code)


def _file(folder: Path, name: str) -> Path:
    return folder / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.code"


def _writable_root() -> Path | None:
    for root in _roots():
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Code is loaded from here, so nobody else may have made the folder.
            is_ours = not hasattr(os, "geteuid") or root.lstat().st_uid == os.geteuid()
            if is_ours and os.access(root, os.W_OK):
                return root
    return None


def _roots() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "tallybayes")
    with suppress(RuntimeError):  # no home folder
        if (usual := platformdirs.user_cache_path("tallybayes")).is_absolute():
            yield usual
    import tempfile

    with suppress(OSError):  # no temporary folder
        user = os.geteuid() if hasattr(os, "geteuid") else "user"
        yield Path(tempfile.gettempdir(), f"tallybayes-{user}")


def _fingerprint(function: Callable[..., Any]) -> str:
    """Digest the interpreter, and the files and constants that ``function`` reaches."""
    files = {str(Path(__file__).with_name(name)) for name in _COMPILER}
    constants = {f"{name}={os.environ[name]}" for name in _SETTINGS if name in os.environ}
    seen, pending = {function}, [function]
    while pending:
        current = pending.pop()
        files.add((code := current.__code__).co_filename)
        # The file may have been upgraded since this process read it.
        constants.add(repr((code.co_code, code.co_consts, code.co_names)))
        for name in code.co_names:
            value = current.__globals__.get(name)
            if isinstance(value, int | float):
                constants.add(f"{name}={value}")
            elif isinstance(value, FunctionType) and value not in seen:
                seen.add(value)
                pending.append(value)
    digest = hashlib.sha256(repr((sys.version, sorted(constants))).encode())
    for file in sorted(files):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:16]
