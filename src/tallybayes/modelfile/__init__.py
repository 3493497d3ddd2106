"""Models to and from files. The same model always gives the same bytes."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from safetensors import SafetensorError

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.files import PathLike, replacing
from tallybayes.modelfile import container, text
from tallybayes.text.model import TextModel

if TYPE_CHECKING:
    from tallybayes.matrices.model import MatrixModel

Model = TypeVar("Model")

# Commands have no use for matrix models, so their code is imported on use.
_MATRIX_KIND = "matrix"


def save(model: "TextModel | MatrixModel[Any]", path: PathLike) -> None:
    if isinstance(model, TextModel):
        header, arrays = text.encode(model)
    else:
        from tallybayes.modelfile import matrix

        header, arrays = matrix.encode(model)
    with replacing(path) as file:
        container.write(file, header, arrays)


def load(path: PathLike) -> TextModel:
    """Read a model that commands can use."""
    return _read(path, _decode_for_commands)


def load_any(path: PathLike) -> "TextModel | MatrixModel[Any]":
    return _read(path, _decode_any)


def _decode_for_commands(header: dict[str, Any], arrays: dict[str, Array]) -> TextModel:
    if header["kind"] == _MATRIX_KIND:
        raise Error("this model takes matrices, not texts: open it in Python with tallybayes.load")
    if header["kind"] != text.KIND:
        raise Error(f"the model is of the kind {header['kind']!r}: upgrade tallybayes")
    return text.decode(header, arrays)


def _decode_any(header: dict[str, Any], arrays: dict[str, Array]) -> "TextModel | MatrixModel[Any]":
    if header["kind"] != _MATRIX_KIND:
        return _decode_for_commands(header, arrays)
    from tallybayes.modelfile import matrix

    return matrix.decode(header, arrays)


def _read(path: PathLike, decode: Callable[[dict[str, Any], dict[str, Array]], Model]) -> Model:
    try:
        with open(path, "rb") as file:
            return decode(*container.read(file))
    except Error as error:
        raise Error(f"{os.fspath(path)}: {error}") from None
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise Error(f"{os.fspath(path)}: the model file is damaged: {error}") from None
