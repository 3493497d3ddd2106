"""The envelope of every model file: safetensors, with a version and a checksum."""

import hashlib
import json
from typing import Any, BinaryIO

import numpy as np
import safetensors.numpy

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error

VERSION = 1

# One metadata key, since safetensors writes several in no fixed order.
_KEY = "tallybayes"
_SIGNATURE = b'{"__metadata__":{"%s":' % _KEY.encode()
_LENGTH_BYTES = 8
# Safetensors puts the narrowest type last and then sorts by name, so this one ends the file.
_CHECKSUM = "~sha256"
_CHECKSUM_BYTES = 32


def write(file: BinaryIO, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    described = json.dumps({"version": VERSION, **header}, sort_keys=True, separators=(",", ":"))
    tensors = {name: _narrowed(array) for name, array in arrays.items()}
    tensors[_CHECKSUM] = np.zeros(_CHECKSUM_BYTES, np.uint8)
    body = memoryview(safetensors.numpy.save(tensors, {_KEY: described}))[:-_CHECKSUM_BYTES]
    file.write(body)
    file.write(hashlib.sha256(body).digest())


def read(file: BinaryIO) -> tuple[dict[str, Any], dict[str, Array]]:
    """Nothing is parsed before the checksum has passed."""
    start = file.read(_LENGTH_BYTES + len(_SIGNATURE))
    if start[_LENGTH_BYTES:] != _SIGNATURE:
        raise Error("the file is damaged, or is not a tallybayes model")
    data = start + file.read()
    if hashlib.sha256(memoryview(data)[:-_CHECKSUM_BYTES]).digest() != data[-_CHECKSUM_BYTES:]:
        raise Error("the model file is damaged: its checksum does not match")
    end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    header = json.loads(json.loads(data[_LENGTH_BYTES:end])["__metadata__"][_KEY])
    if header["version"] > VERSION:
        raise Error(f"the model has format version {header['version']}: upgrade tallybayes")
    return header, safetensors.numpy.load(data)


def _narrowed(array: Array) -> Array:
    """Whole numbers, none of them negative, are stored in the narrowest type that holds them."""
    if array.dtype.kind == "f":
        return np.ascontiguousarray(array)
    return np.ascontiguousarray(array, np.min_scalar_type(array.max(initial=0)))
