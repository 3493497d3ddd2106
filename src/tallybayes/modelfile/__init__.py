"""Models to and from files. The same model always gives the same bytes."""

import os

from safetensors import SafetensorError

from tallybayes.core.errors import Error
from tallybayes.files import PathLike, replacing
from tallybayes.modelfile import container, text
from tallybayes.text.model import TextModel


def save(model: TextModel, path: PathLike) -> None:
    with replacing(path) as file:
        container.write(file, *text.encode(model))


def load(path: PathLike) -> TextModel:
    try:
        with open(path, "rb") as file:
            header, arrays = container.read(file)
        if header["kind"] != text.KIND:
            raise Error(f"the model is of the kind {header['kind']!r}: upgrade tallybayes")
        return text.decode(header, arrays)
    except Error as error:
        raise Error(f"{os.fspath(path)}: {error}") from None
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise Error(f"{os.fspath(path)}: the model file is damaged: {error}") from None
