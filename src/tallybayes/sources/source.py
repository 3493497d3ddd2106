"""Opening a file or standard input as bytes."""

import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_EXPANDED_BYTES, MAX_EXPANSION

STDIN = "-"

_GZIP_SIGNATURE = b"\x1f\x8b"
_PROBE_BYTES = 1 << 20


class Source(NamedTuple):
    """An open file. Its content is decompressed, and can be read more than once."""

    name: str
    content: IO[bytes]
    stored: IO[bytes]
    size: int

    def fraction_read(self) -> float:
        return self.stored.tell() / max(1, self.size)

    def least_content_size(self) -> int:
        """Gzip notes a size at its end, but only of its last part, and modulo 4 GB."""
        if self.content is self.stored:
            return self.size
        place = self.stored.tell()
        self.stored.seek(-4, io.SEEK_END)
        noted = int.from_bytes(self.stored.read(4), "little")
        self.stored.seek(place)
        return max(noted, self.size)

    def start(self, size: int) -> bytes:
        self.content.seek(0)
        return self.content.read(size)

    def chunks(self, size: int) -> Iterator[bytes]:
        self.content.seek(0)
        total, most = 0, max(MAX_EXPANDED_BYTES, MAX_EXPANSION * self.size)
        while chunk := self.content.read(size):
            if (total := total + len(chunk)) > most:
                raise Error(
                    f"{self.name}: it decompresses to over the limit of {MAX_EXPANDED_BYTES:,} "
                    f"bytes and {MAX_EXPANSION} times its size"
                )
            yield chunk


def spool(path: str) -> IO[bytes]:
    """Copy standard input or a pipe to a temporary file."""
    with ExitStack() as stack:
        stream = sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
        shutil.copyfileobj(stream, copy := tempfile.TemporaryFile())  # noqa: SIM115
    return copy


@contextmanager
def open_source(path: str, copy: IO[bytes] | None = None) -> Iterator[Source]:
    """``copy`` is what `spool` made of ``path``, if that cannot be read twice."""
    name = "standard input" if path == STDIN else path
    with ExitStack() as stack:
        stored = copy or stack.enter_context(open(path, "rb"))
        source = Source(name, stored, stored, stored.seek(0, io.SEEK_END))
        if source.start(len(_GZIP_SIGNATURE)) != _GZIP_SIGNATURE:
            yield source
            return
        from isal import igzip, isal_zlib

        stored.seek(0)
        try:
            source = source._replace(content=stack.enter_context(igzip.open(stored)))
            _refuse_a_bomb_early(source)
            yield source
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:
            raise Error(f"{name}: the gzip data is damaged: {error}") from None


def _refuse_a_bomb_early(source: Source) -> None:
    """Parsing up to the limit would take minutes, and only decompressing takes a second."""
    probe = source.start(_PROBE_BYTES)[-_PROBE_BYTES // 16 :]
    if len(zlib.compress(probe)) * MAX_EXPANSION < len(probe):
        for _ in source.chunks(_PROBE_BYTES):
            pass
