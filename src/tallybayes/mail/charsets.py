"""Bytes in mail as text, when their charset may be mislabelled or not labelled at all."""

import threading
from functools import lru_cache

import webencodings

# What mail programs claim by default, whatever they send: us-ascii and iso-8859-1 both mean this.
_WESTERN = "cp1252"
# Western text has its accented letters one or two at a time.
_NOT_WESTERN = bytes([1] * 4)
_IS_HIGH = bytes(byte >> 7 for byte in range(256))
_SAMPLE_BYTES = 2_000
# A label is believed if no more than one non-ASCII character in this many fails under it.
_CHARACTERS_PER_ERROR = 20
# Threads that reached the detector together would each unpack its models.
_DETECTING = threading.Lock()


def decode(data: bytes, label: str) -> str:
    """Never fails: what cannot be read becomes a replacement character."""
    is_ascii, codec = data.isascii(), _codec(label)
    if not is_ascii:
        try:
            return data.decode()  # hardly anything else is valid UTF-8 by accident
        except UnicodeDecodeError:
            pass
    elif codec == _WESTERN:
        return data.decode()
    text = data.decode(codec, "replace")
    if not is_ascii and (codec == _WESTERN or _is_garbled(text)):
        sign = data.translate(_IS_HIGH).find(_NOT_WESTERN)
        if sign >= 0:
            start = max(data.rfind(b"\n", 0, sign) + 1, sign - _SAMPLE_BYTES)
            return _detected(data, data[start : sign + _SAMPLE_BYTES])
        if codec == "utf-8":
            return data.decode(_WESTERN, "replace")
    return text


def load_detector() -> None:
    """Its models take as long to unpack as hundreds of messages take to parse."""
    decode("你好，这是一封普通的邮件。".encode("gbk"), "")


@lru_cache(256)
def _codec(label: str) -> str:
    """What a label means in practice, by the web's standard."""
    meant = webencodings.lookup(label)
    if meant is None or meant.name in ("replacement", "x-user-defined"):
        return _WESTERN
    return "gb18030" if meant.name == "gbk" else meant.codec_info.name


def _is_garbled(text: str) -> bool:
    errors = text.count("\N{REPLACEMENT CHARACTER}")
    if not errors:
        return False
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return errors * _CHARACTERS_PER_ERROR > beyond_ascii


def _detected(data: bytes, sample: bytes) -> str:
    import chardet

    try:
        with _DETECTING:
            found = chardet.detect(
                sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
            )
        return data.decode(found["encoding"] or _WESTERN, "replace")
    except RuntimeError:  # Python's ISO-2022 codecs raise this on some escapes
        return data.decode(_WESTERN, "replace")
