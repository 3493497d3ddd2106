"""From a file's bytes to its lines."""

import codecs
import io
import logging
from collections.abc import Iterable, Iterator
from itertools import chain

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_LINE_BYTES
from tallybayes.sources.source import Source

CHUNK_BYTES = 1 << 20

_SAMPLE_BYTES = 1 << 15
# Decoding so much at a time stays in the cache, and soon lets other threads have the GIL.
_DECODED_BYTES = 1 << 17

log = logging.getLogger("tallybayes")


def find_encoding(name: str, chunks: Iterable[bytes], given: str | None) -> str:
    """Judge by the lines that are not ASCII, since the first of them may come late."""
    if given:
        try:
            b"a".decode(given, "ignore")
        except LookupError:
            raise Error(f"there is no encoding called {given!r}") from None
        return given
    sample = bytearray()
    for line in _non_ascii_lines(chunks):
        sample += line
        if len(sample) >= _SAMPLE_BYTES:
            break
    if not sample:
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, prefer_superset=True, max_bytes=len(sample))
    if (encoding := found["encoding"]) is None:
        raise Error(f"{name}: this is not text, a workbook or Parquet")
    if not encoding.lower().startswith("utf"):
        log.warning("%s: reading it as %s; --encoding names another.", name, encoding)
    return encoding


def _non_ascii_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chain(chunks, [b""]):
        if chunk.isascii() and rest.isascii():
            rest = b""
            continue
        lines = (rest + chunk).splitlines(keepends=True)
        rest = lines.pop() if chunk and len(lines) > 1 else b""  # it may end inside a character
        yield from (line for line in lines if not line.isascii())


def not_valid(place: str, encoding: str) -> Error:
    return Error(f"{place}: not valid {encoding}; name the file's encoding with --encoding")


def blocks_of(source: Source, encoding: str, size: int) -> Iterator[bytes]:
    """Whole lines in UTF-8, about ``size`` bytes at a time. Decoding is strict."""
    waiting: list[bytes] = []
    held = unended = 0
    for chunk in _as_utf8(source, encoding, min(size, _DECODED_BYTES)):
        # A last carriage return may be half of a line end.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        held, unended = held + len(chunk), len(chunk) - end if end else unended + len(chunk)
        if end and held >= size:
            waiting.append(chunk[:end])
            yield _drained(waiting)
            chunk, held = chunk[end:], unended
        waiting.append(chunk)
        if unended > MAX_LINE_BYTES:
            line = _line_reached(source, encoding, source.content.tell())
            raise Error(f"{source.name}, line {line}: over the limit of {MAX_LINE_BYTES:,} bytes")
    if any(waiting):
        yield _drained(waiting)


def _drained(chunks: list[bytes]) -> bytes:
    """Join them and let go of them, so that a block is in memory only once."""
    block = b"".join(chunks)
    chunks.clear()
    return block


def _as_utf8(source: Source, encoding: str, size: int) -> Iterator[bytes]:
    decoder, done = codecs.getincrementaldecoder(encoding)(), 0
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    for chunk in chain(source.chunks(size), [b""]):
        is_first, done = not done, done + len(chunk)
        try:
            if not is_utf8:
                chunk = decoder.decode(chunk, not chunk).encode()
            elif not chunk.isascii() or decoder.getstate()[0]:
                decoder.decode(chunk, not chunk)  # only to check it
        except UnicodeError as error:
            unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0
            line = _line_reached(source, encoding, done - unread)
            raise not_valid(f"{source.name}, line {line}", encoding) from None
        yield chunk.removeprefix(codecs.BOM_UTF8) if is_first else chunk


def _line_reached(source: Source, encoding: str, offset: int) -> int:
    """Lines are counted only for a message."""
    decoder, line = codecs.getincrementaldecoder(encoding)("ignore"), 1
    for chunk in source.chunks(CHUNK_BYTES):
        try:
            line += decoder.decode(chunk[:offset]).count("\n")
        except UnicodeError:  # as for UTF-16 without its mark
            break
        if (offset := offset - len(chunk)) <= 0:
            break
    return line


def lines_of(blocks: Iterable[bytes]) -> Iterator[str]:
    """With their ends."""
    return chain.from_iterable(
        io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="") for block in blocks
    )
