"""Running a kernel as machine code.

Importing Numba takes longer than most jobs do, so it is imported only to compile. What it makes
is a plain object file, which LLVM alone can load.
"""

import ctypes
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from tallybayes.core.kernels.cache import KernelCache
from tallybayes.core.kernels.signatures import signature_of

# It takes a tuple of arguments. If those are not of its signature, it returns that very tuple.
Entry = Callable[[tuple[Any, ...]], Any]
ENTRY = "tallybayes_entry"

_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # or a child could inherit a compiler that is half way through
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class MachineCode:
    """A kernel's code for each signature that it has been called with."""

    def __init__(self, function: Callable[..., Any], kept: KernelCache) -> None:
        self._function, self._kept = function, kept
        self._entries: dict[str, Entry] = {}

    def __call__(self, arguments: tuple[Any, ...]) -> Any:
        for entry in self._entries.values():
            if (result := entry(arguments)) is not arguments:
                return result
        if (result := self._entry_for(signature_of(arguments))(arguments)) is arguments:
            raise OverflowError(f"a number is too large for {self._function.__name__}")
        return result

    def _entry_for(self, signature: Any) -> Entry:
        with _lock:
            if (name := f"{signature} {_processor()}") not in self._entries:
                if (code := self._kept.read(name)) is None:
                    from tallybayes.core.kernels.compiler import compile_kernel

                    code = compile_kernel(self._function, signature, ENTRY, _machine())
                    self._kept.write(name, code)
                # A new dictionary, since other threads may be going through the old one.
                self._entries = self._entries | {name: _load(code)}
            return self._entries[name]


@cache
def _processor() -> tuple[str, str]:
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list the features on every system
        return llvm.get_host_cpu_name(), ""


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, jit=True)


def _load(code: bytes) -> Entry:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(ENTRY)
    engine.detach()  # never freed, since a thread may still be in the code as Python exits
    return ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(address)
