"""What machine code depends on in a kernel's arguments."""

from typing import Any, NamedTuple, TypeAlias


class Items(NamedTuple):
    """An array, or any other buffer."""

    format: str
    dimensions: int
    layout: str  # C, F, or A for any other


class Record(NamedTuple):
    """A tuple, named or not."""

    kind: type
    names: tuple[str, ...]  # so that reordering them gives another name in the cache
    fields: "tuple[Signature, ...]"


Signature: TypeAlias = Items | Record | type[int] | type[float]


def signature_of(value: Any) -> Signature:
    if isinstance(value, tuple):
        return Record(type(value), getattr(value, "_fields", ()), tuple(map(signature_of, value)))
    if isinstance(value, int | float):
        return int if isinstance(value, int) else float
    view = memoryview(value)
    if not view.ndim:  # one of NumPy's numbers
        return signature_of(value.item())
    layout = "C" if view.c_contiguous else "F" if view.f_contiguous else "A"
    return Items(view.format, view.ndim, layout)
