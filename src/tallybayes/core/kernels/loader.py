"""Loading an object file, which takes LLVM but not Numba."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

ENTRY = "tallybayes_entry"


@cache
def is_allowed() -> bool:
    """A sandbox may forbid executable memory, and the first call would then crash."""
    try:
        llvm.check_jit_execution()
    except OSError:
        return False
    return True


@cache
def processor() -> tuple[str, str]:
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list the features on every system
        return llvm.get_host_cpu_name(), ""


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*processor(), opt=3, jit=True)


def load(code: bytes) -> Callable[[tuple[Any, ...]], Any]:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(ENTRY)
    engine.detach()  # never freed, since a thread may still be in the code as Python exits
    return ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(address)
