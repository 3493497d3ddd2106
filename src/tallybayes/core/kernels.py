"""The compile policy: whether a kernel runs as plain Python or as machine code.

A kernel is an ordinary function that loops over arrays which its caller allocated. A process
starts by running kernels as they are, so a tiny job imports no Numba and waits for no compiler.
Once that would cost more than compiling does, the process switches to machine code for good.

Plain runs see arrays as memoryviews. Their items are Python numbers, which never wrap, so
kernels pass each result that may overflow through `u64`, and both modes agree to the bit.
This module imports neither NumPy nor Numba.
"""

from __future__ import annotations

import threading
from array import array
from collections.abc import Callable
from functools import cached_property, update_wrapper
from time import perf_counter
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeAlias, TypeVar

if TYPE_CHECKING:
    from tallybayes.core.kernel_cache import KernelCache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Any flat run of numbers: a NumPy array, or where NumPy is too slow to import, a memoryview.
Buffer: TypeAlias = Any

# Seconds of plain running that are worth spending to put off each cost.
PATIENCE_FOR_LOADING = 0.15
PATIENCE_FOR_COMPILING = 2.0


class _Process:
    compiles = False
    plain_seconds = 0.0
    lock = threading.Lock()


helpers: list[Callable[..., Any]] = []


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function that kernels call. Python code may call it too."""
    helpers.append(function)
    return function


def u64(value: int) -> int:
    """Wrap to an unsigned 64-bit integer. As an index, it also spares the test for a minus sign."""
    return value & 0xFFFF_FFFF_FFFF_FFFF


def prefetch(array: Buffer, index: int) -> None:
    """Hint that ``array[index]`` is wanted soon. Any index is safe."""


def compile_always() -> None:
    """For a server, which would otherwise make some later request wait for the switch."""
    _Process.compiles = True


def buffer(typecode: Any, size: int) -> Buffer:
    """`np.empty`, also for a process that runs kernels as Python and does without NumPy."""
    if _Process.compiles:
        import numpy as np

        return np.empty(size, typecode).data
    return memoryview(array(typecode, [0]) * size)


class Kernel(Generic[Arguments, Result]):
    """A function that compiles itself when that pays."""

    def __init__(self, function: Callable[Arguments, Result], microseconds: float) -> None:
        update_wrapper(self, function)
        self._function = function
        self._seconds_per_item = microseconds * 1e-6
        self._compiled: Callable[..., Result] | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        first: Any = args[0]
        if not _Process.compiles and self._is_small(len(first)):
            return self._run_plain(*args)
        return (self._compiled or self._compile())(*args, **kwargs)

    def expect(self, items: int) -> None:
        """Announce a job of many calls, so that a large one does not begin in plain Python."""
        if not (_Process.compiles or self._is_small(items)):
            _Process.compiles = True

    @cached_property
    def _cache(self) -> KernelCache:
        from tallybayes.core.kernel_cache import KernelCache

        return KernelCache(self._function)

    def _is_small(self, items: int) -> bool:
        seconds = _Process.plain_seconds + items * self._seconds_per_item
        if seconds < PATIENCE_FOR_LOADING:
            return True
        return seconds < PATIENCE_FOR_COMPILING and not self._cache.is_filled

    def _run_plain(self, *args: Any) -> Result:
        function: Callable[..., Result] = self._function
        started = perf_counter()
        result = function(*map(_as_plain, args))
        _Process.plain_seconds += perf_counter() - started
        return result

    def _compile(self) -> Callable[..., Result]:
        _Process.compiles = True
        with _Process.lock:
            from tallybayes.core.compiler import compile_kernel

            self._compiled = (
                self._compiled or compile_kernel(self._function, self._cache) or self._run_plain
            )
        return self._compiled


def kernel(
    *, microseconds: float
) -> Callable[[Callable[Arguments, Result]], Kernel[Arguments, Result]]:
    """Make a kernel, given what plain Python takes for each item of its first argument."""
    return lambda function: Kernel(function, microseconds)


def _as_plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_as_plain, value))
    if hasattr(value, "dtype"):
        if not value.ndim:
            return value.item()
        # A memoryview cannot read a type that spells out its byte order, even this machine's.
        return (value.view(value.dtype.char) if value.dtype.isnative else value).data
    return value
