"""Where a kernel's machine code is kept between runs.

Numba alone would miss an edit to a helper in another file, and would fail with no writable
folder. So each kernel gets a folder named after all the source that it reaches.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any

import platformdirs

# These change the machine code, yet Numba would load what was made under other values.
_SETTINGS = (
    "NUMBA_BOUNDSCHECK",
    "NUMBA_DEBUGINFO",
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
        return self.folder is not None and any(self.folder.glob("*/*.nbc"))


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
    with suppress(OSError):  # no temporary folder
        user = os.geteuid() if hasattr(os, "geteuid") else "user"
        yield Path(tempfile.gettempdir(), f"tallybayes-{user}")


def _fingerprint(function: Callable[..., Any]) -> str:
    """Digest the interpreter, Numba, and the files and constants that ``function`` reaches."""
    files = {str(Path(__file__).with_name("compiler.py")), *_numba_version_files()}
    constants = {f"{name}={os.environ[name]}" for name in _SETTINGS if name in os.environ}
    seen, pending = {function}, [function]
    while pending:
        current = pending.pop()
        files.add(current.__code__.co_filename)
        for name in current.__code__.co_names:
            value = current.__globals__.get(name)
            if isinstance(value, int | float):
                constants.add(f"{name}={value}")
            elif isinstance(value, FunctionType) and value not in seen:
                seen.add(value)
                pending.append(value)
    digest = hashlib.sha256(repr((sys.version, sys.prefix, sorted(constants))).encode())
    for file in sorted(files):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:16]


def _numba_version_files() -> list[str]:
    """A new Numba reuses the old one's file names, and lists each in its index before writing it.

    So another process could load old code, for other types. Importing Numba to ask is too slow.
    """
    origin = (spec := find_spec("numba")) and spec.origin
    return [str(file) for file in Path(origin).parent.glob("_version.py")] if origin else []
