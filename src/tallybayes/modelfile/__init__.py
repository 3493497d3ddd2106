"""Models to and from files. The same model always gives the same bytes."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from tallybayes.core.errors import Error
from tallybayes.files import PathLike, replacing
from tallybayes.modelfile import container

if TYPE_CHECKING:
    from tallybayes.matrices.model import MatrixModel
    from tallybayes.models import Model

# Each kind has a module of that name here, which is imported on use.
_KINDS = ("text", "table", "matrix")


def save(model: "Model | MatrixModel[Any]", path: PathLike) -> None:
    header, arrays = import_module(f"{__name__}.{model.KIND}").encode(model)
    with replacing(path) as file:
        container.write(file, header, arrays)


def load(path: PathLike) -> "Model":
    """Read a model that commands can use."""
    return _read(path, ("text", "table"))


def load_any(path: PathLike) -> "Model | MatrixModel[Any]":
    return _read(path, _KINDS)


def _read(path: PathLike, kinds: Sequence[str]) -> Any:
    try:
        with open(path, "rb") as file:
            header, arrays = container.read(file)
        if (kind := header["kind"]) not in _KINDS:
            raise Error(f"the model is of the kind {kind!r}: upgrade tallybayes")
        if kind not in kinds:
            raise Error("this model takes matrices: open it in Python with tallybayes.load")
        return import_module(f"{__name__}.{kind}").decode(header, arrays)
    except Error as error:
        raise Error(f"{os.fspath(path)}: {error}") from None
    except (LookupError, TypeError, ValueError, SafetensorError) as error:
        raise Error(f"{os.fspath(path)}: the model file is damaged: {error}") from None
