"""Running a kernel as machine code, which is loaded or made when a call first needs it."""

import logging  # before the hooks below, so that a fork takes its lock after ours
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from tallybayes.core.kernels.cache import KernelCache
from tallybayes.core.kernels.signatures import signature_of

# It takes a tuple of arguments. If those are not of its signature, it returns that very tuple.
Entry = Callable[[tuple[Any, ...]], Any]

_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # or a child could inherit a compiler that is half way through
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class MachineCode:
    """A kernel's code for each signature so far. ``plain`` stands in where there can be none."""

    def __init__(self, function: Callable[..., Any], kept: KernelCache, plain: Entry) -> None:
        self._function, self._kept, self._plain = function, kept, plain
        self._entries: dict[Any, Entry] = {}

    def __call__(self, arguments: tuple[Any, ...]) -> Any:
        for entry in self._entries.values():
            if (result := entry(arguments)) is not arguments:
                return result
        with _lock:
            if (signature := signature_of(arguments)) not in self._entries:
                # A new dictionary, since other threads may be going through the old one.
                self._entries = self._entries | {signature: self._entry_for(signature)}
        if (result := self._entries[signature](arguments)) is arguments:
            raise TypeError(f"{self._function.__name__} cannot take these arguments")
        return result

    def _entry_for(self, signature: Any) -> Entry:
        from tallybayes.core.kernels import loader

        if not loader.is_allowed():
            _tell("This process may not run compiled code, so tallybayes will be far slower.")
            return self._plain
        if (code := self._kept.read(name := f"{signature} {loader.processor()}")) is None:
            from tallybayes.core.kernels import compiler

            if compiler.is_disabled():
                return self._plain
            _tell(
                "Compiling tallybayes for this machine. "
                "It takes a few seconds; the result is cached."
            )
            self._kept.write(name, code := compiler.compile_kernel(self._function, signature))
        return loader.load(code)


@cache
def _tell(notice: str) -> None:
    logging.getLogger("tallybayes").warning(notice)
