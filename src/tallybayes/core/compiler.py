"""The one module that imports Numba."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import intrinsic, overload, register_jitable

from tallybayes.core import kernels
from tallybayes.core.kernel_cache import KernelCache

# Kernels allocate nothing, so they can do without Numba's runtime, which would count
# references to every array at every call of a helper.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}

_wrapped: set[Callable[..., Any]] = set()


def compile_kernel(function: Callable[..., Any], kept: KernelCache) -> Callable[..., Any] | None:
    """Wrap ``function`` so that its first call loads or makes its machine code, if Numba may."""
    if numba.config.DISABLE_JIT:
        return None
    _wrapped.add(function)
    while kernels.helpers:
        register_jitable(forceinline=True, **_OPTIONS)(kernels.helpers.pop())
    # Numba reads this setting as it wraps, so the user's own functions never see ours.
    settings: Any = numba.config
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(kept.folder or "")
    try:
        compiled = numba.njit(nogil=True, **_OPTIONS)(function)
        if kept.folder:
            with suppress(RuntimeError):  # Numba finds nowhere to write
                compiled._cache = _LightCache(function)
    finally:
        settings.CACHE_DIR = usual
    return compiled


class _LightCache(FunctionCache):
    """What ``cache=True`` sets up, but quicker to load from.

    Before it loads anything, Numba imports all that it could compile, SciPy's BLAS included.
    That takes 0.2 s and 50 MB, and code that does without Numba's runtime needs none of it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh = lambda: None  # safe, since Numba holds its global lock here
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged cache fails in any way that unpickling can
            self.flush()
            return None
        finally:
            del context.refresh

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk need not stop a kernel that is compiled
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Each signature and CPU gets files of its own.

        Numba numbers them with no lock, so two processes could give each other's code one name.
        """
        key = super()._index_key(signature, codegen)
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)
        return key


class _Announcer(event.Listener):
    """Explains the pause when a kernel is not in the cache."""

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func in _wrapped:
            _announce()

    def on_end(self, event: Any) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("tallybayes").warning(
        "Compiling tallybayes for this machine. It takes a few seconds; the result is cached."
    )


event.register("numba:compile", _Announcer())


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
