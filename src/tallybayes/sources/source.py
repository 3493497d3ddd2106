"""Opening a file or standard input, as bytes and as text."""

import io
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_LINE_CHARACTERS

STDIN = "-"

_GZIP_SIGNATURE = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 20
_SAMPLE_BYTES = 1 << 15

log = logging.getLogger("tallybayes")


class Source(NamedTuple):
    """An open file. Its content is decompressed, and can be read more than once."""

    name: str
    content: IO[bytes]
    stored: IO[bytes]
    size: int

    def fraction_read(self) -> float:
        return self.stored.tell() / max(1, self.size)

    def start(self, size: int) -> bytes:
        self.content.seek(0)
        return self.content.read(size)


@contextmanager
def open_source(path: str, spools: dict[str, IO[bytes]] | None = None) -> Iterator[Source]:
    """A pipe is copied to a temporary file. That is kept in ``spools``, for the caller to close."""
    name = "standard input" if path == STDIN else path
    with ExitStack() as stack:
        stored = (spools or {}).get(path) or (
            sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
        )
        if (path == STDIN or not stored.seekable()) and path not in (spools or ()):
            stream, stored = stored, tempfile.TemporaryFile()  # noqa: SIM115
            if spools is None:
                stack.enter_context(stored)
            else:
                spools[path] = stored
            shutil.copyfileobj(stream, stored)
        size = stored.seek(0, io.SEEK_END)
        source = Source(name, stored, stored, size)
        if source.start(len(_GZIP_SIGNATURE)) != _GZIP_SIGNATURE:
            yield source
            return
        from isal import igzip, isal_zlib

        stored.seek(0)
        try:
            yield source._replace(content=stack.enter_context(igzip.open(stored)))
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:
            raise Error(f"{name}: the gzip data is damaged: {error}") from None


def lines_of(source: Source, encoding: str | None) -> Iterator[str]:
    """The lines of a text file, with their ends. Decoding is strict."""
    encoding = encoding or _detect_encoding(source)
    source.content.seek(0)
    try:
        text = io.TextIOWrapper(source.content, encoding, newline="")
    except LookupError:
        raise Error(f"there is no encoding called {encoding!r}") from None
    number = 0
    try:
        while line := text.readline(MAX_LINE_CHARACTERS):
            number += 1
            if len(line) == MAX_LINE_CHARACTERS:
                raise Error(
                    f"{source.name}, line {number}: "
                    f"over the limit of {MAX_LINE_CHARACTERS:,} characters"
                )
            yield line if number > 1 else line.removeprefix("\ufeff")
    except UnicodeError as error:
        # Decoding runs a block ahead of the lines.
        ahead = (
            error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        )
        raise Error(
            f"{source.name}, line {number + ahead + 1}: not valid {encoding}; "
            "name the file's encoding with --encoding"
        ) from None
    finally:
        # Or the wrapper would close the file as it is collected.
        if not text.closed:
            text.detach()


def _non_ascii_lines(source: Source) -> Iterator[bytes]:
    source.content.seek(0)
    while block := source.content.read(_BLOCK_BYTES):
        block += source.content.readline(_BLOCK_BYTES)
        if not block.isascii():
            yield from (line for line in block.splitlines(keepends=True) if not line.isascii())


def _detect_encoding(source: Source) -> str:
    """Judge by the lines that are not ASCII, since the first of them may come late."""
    sample = bytearray()
    for line in _non_ascii_lines(source):
        sample += line
        if len(sample) >= _SAMPLE_BYTES:
            break
    if not sample:
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(
        sample, encoding_era=era, prefer_superset=True, max_bytes=len(sample)
    )["encoding"]
    if encoding is None:
        raise Error(f"{source.name}: this is not CSV, JSON Lines or Parquet")
    if not encoding.lower().startswith("utf"):
        log.warning("%s: reading it as %s; --encoding names another.", source.name, encoding)
    return encoding
