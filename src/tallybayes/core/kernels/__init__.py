"""The compile policy: whether a kernel runs as plain Python or as machine code.

A kernel is an ordinary function that loops over arrays which its caller allocated. A process
starts by running kernels as they are, so a tiny job loads no LLVM and waits for no compiler.
Once that would cost more than compiling does, the process switches to machine code for good.

Plain runs see arrays as memoryviews. Their items are Python numbers, which never wrap, so
kernels pass each result that may overflow through `u64`, and both modes agree to the bit.
This module imports neither NumPy nor Numba.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, update_wrapper
from struct import calcsize
from time import perf_counter
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeAlias, TypeVar

if TYPE_CHECKING:
    from tallybayes.core.kernels.cache import KernelCache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Any flat run of numbers: a NumPy array, or where NumPy is too slow to import, a memoryview.
Buffer: TypeAlias = Any

# Seconds of plain running that are worth spending to put off each cost.
PATIENCE_FOR_LOADING = 0.03
PATIENCE_FOR_COMPILING = 2.0


class _Process:
    compiles = False
    plain_seconds = 0.0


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
    """`np.zeros`, for code that does without NumPy."""
    return memoryview(bytearray(size * calcsize(typecode))).cast(typecode)


class Kernel(Generic[Arguments, Result]):
    """A function that compiles itself when that pays."""

    def __init__(self, function: Callable[Arguments, Result], microseconds: float) -> None:
        update_wrapper(self, function)
        self._function = function
        self._seconds_per_item = microseconds * 1e-6

    def __call__(self, *args: Arguments.args, **_: Arguments.kwargs) -> Result:
        if not _Process.compiles:
            first: Any = args[0]
            self.expect(len(first))
        return self._compiled(args) if _Process.compiles else self._run_plain(args)

    def expect(self, items: int) -> None:
        """Announce a job of many calls, so that a large one does not begin in plain Python."""
        if not (_Process.compiles or self._is_small(items)):
            _Process.compiles = True

    @cached_property
    def _cache(self) -> KernelCache:
        from tallybayes.core.kernels.cache import KernelCache

        return KernelCache(self._function)

    def _is_small(self, items: int) -> bool:
        seconds = _Process.plain_seconds + items * self._seconds_per_item
        if seconds < PATIENCE_FOR_LOADING:
            return True
        return seconds < PATIENCE_FOR_COMPILING and not self._cache.is_filled

    def _run_plain(self, args: tuple[Any, ...]) -> Result:
        function: Callable[..., Result] = self._function
        started = perf_counter()
        result = function(*map(_as_plain, args))
        _Process.plain_seconds += perf_counter() - started
        return result

    @cached_property
    def _compiled(self) -> Callable[[tuple[Any, ...]], Result]:
        from tallybayes.core.kernels.machine_code import MachineCode

        return MachineCode(self._function, self._cache, self._run_plain)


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
