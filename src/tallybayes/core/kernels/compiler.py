"""Compiling a kernel with Numba, to an object file."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, register_jitable

from tallybayes.core import kernels
from tallybayes.core.kernels.entry import entry_module
from tallybayes.core.kernels.loader import ENTRY, target_machine
from tallybayes.core.kernels.signatures import Items, Record, Signature

# Kernels allocate nothing, so they can do without Numba's runtime, which would count
# references to every array at every call of a helper.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def is_disabled() -> bool:
    return bool(numba.config.DISABLE_JIT)


def compile_kernel(function: Callable[..., Any], signature: Record) -> bytes:
    while kernels.helpers:
        register_jitable(forceinline=True, **_OPTIONS)(kernels.helpers.pop())
    wrapped = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    wrapped.compile(arguments := tuple(map(_type_of, signature.fields)))
    module = llvm.parse_assembly(wrapped.inspect_llvm(arguments))
    way_in = entry_module(ENTRY, wrapped.overloads[arguments], signature)
    module.link_in(llvm.parse_assembly(str(way_in)))
    for needed in module.functions:
        if needed.is_declaration and needed.name.startswith(("numba_", "NRT_")):
            raise TypeError(f"{function.__name__} needs {needed.name}, which is part of Numba")
    code: bytes = target_machine().emit_object(module)
    return code


def _type_of(signature: Signature) -> Any:
    if isinstance(signature, Record):
        return types.BaseTuple.from_types([*map(_type_of, signature.fields)], signature.kind)
    if isinstance(signature, Items):
        if not np.dtype(signature.format).isnative:
            raise TypeError("kernels take only this machine's byte order")
        kind = numba.from_dtype(np.dtype(signature.format[-1]))
        is_aligned = len(signature.format) == 1  # or else NumPy spells out the byte order
        return types.Array(kind, signature.dimensions, signature.layout, aligned=is_aligned)
    return types.int64 if signature is int else types.float64


@overload(kernels.u64, jit_options=_OPTIONS)
def _u64(value: Any) -> Any:
    def convert(value: Any) -> Any:
        return numba.uint64(value)

    return convert


@overload(kernels.prefetch, jit_options=_OPTIONS)
def _prefetch(array: Any, index: Any) -> Any:
    def hint(array: Any, index: Any) -> Any:
        _llvm_prefetch(array, index)

    return hint


@intrinsic
def _llvm_prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        word = cgutils.int32_t
        declared = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        for_reading, in_every_level, data_cache = word(0), word(3), word(1)
        builder.call(function, [address, for_reading, in_every_level, data_cache])

    return numba.void(array, numba.int64), generate
