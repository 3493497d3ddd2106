"""Bytes in mail as text, when their charset may be mislabelled or not labelled at all."""

import re

import webencodings

# What mail programs claim by default, whatever they send: us-ascii and iso-8859-1 both mean this.
_WESTERN = "windows-1252"
# Western text has its accented letters one or two at a time.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}")
_SAMPLE_BYTES = 2_000
# A label is believed if no more than one character in this many fails under it.
_CHARACTERS_PER_ERROR = 20
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"


def decode(data: bytes, label: str) -> str:
    """Never fails: what cannot be read becomes a replacement character."""
    declared = webencodings.lookup(label)
    name = declared.name if declared and declared.name != "replacement" else _WESTERN
    if not data.isascii():
        try:
            return data.decode()  # hardly anything else is valid UTF-8 by accident
        except UnicodeDecodeError:
            pass
    # Mail labelled gb2312 or gbk uses all of their superset.
    text: str = webencodings.decode(data, "gb18030" if name == "gbk" else name)[0]
    if text.isascii():
        return text
    is_doubtful = name == _WESTERN or (
        text.count(_REPLACEMENT) * _CHARACTERS_PER_ERROR
        > len(text) - len(text.encode("ascii", "ignore"))
    )
    if is_doubtful and (sign := _NOT_WESTERN.search(data)):
        start = data.rfind(b"\n", 0, sign.start()) + 1
        return data.decode(
            _detect(data[start : sign.start() + _SAMPLE_BYTES][-2 * _SAMPLE_BYTES :]), "replace"
        )
    return text


def _detect(sample: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"] or _WESTERN
