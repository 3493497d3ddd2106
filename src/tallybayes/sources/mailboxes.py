"""Finding messages in files, mboxes, Maildirs and folders."""

import gzip
import io
import logging
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

STDIN = "-"

_BLOCK_BYTES = 1 << 20
_GZIP_SIGNATURE = b"\x1f\x8b"
# What mail programs keep beside their mboxes.
_INDEXES = (".msf", ".lock", ".index", ".cache", ".uidlist", "msgFilterRules.dat")
_MBOX_START = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*(?=From (?![ \t]*:))")
_USUAL_HEADERS = (
    rb"return-path|received|from|to|date|subject|message-id|status|mime-version"
    rb"|(?:x|content|delivered|envelope|dkim|arc|reply)-[\w-]{1,60}"
)
_FROM_LINE = re.compile(rb"\nFrom ([^\n]{0,1000})\n(?i:(%s):)?" % _USUAL_HEADERS)
_LONGEST_FROM_LINE = 1_300
_TIME = re.compile(rb" \d\d?:\d\d\b.* \d{4}")
# A pattern finds this in half the time that `in` takes.
_FROM = re.compile(rb"From ")
_QUOTED_FROM = re.compile(rb"\n>(>*From )")

log = logging.getLogger("tallybayes")


class Mail(NamedTuple):
    """One message."""

    source: str
    place: int  # in an mbox, from 0
    raw: bytes


class MailFile(NamedTuple):
    """A file of one or more messages that has not been read yet."""

    path: str
    size: int
    may_be_mbox: bool = True

    def messages(self) -> Iterator[Mail]:
        """A file that cannot be read is passed over with a notice, since mailboxes are live."""
        try:
            if self.path == STDIN:
                yield from self._read(sys.stdin.buffer)
                return
            with open(self.path, "rb", buffering=0) as file:
                yield from self._read(file)
        except (OSError, EOFError, zlib.error) as error:
            _pass_over(self.path, error)

    def _read(self, file: IO[bytes]) -> Iterator[Mail]:
        start = file.read(min(self.size + 1, _BLOCK_BYTES) if self.size else _BLOCK_BYTES)
        # A byte more was asked for, and only a pipe gives less before its end.
        is_whole = len(start) == self.size < _BLOCK_BYTES and file.seekable()
        if start.startswith(_GZIP_SIGNATURE):
            return self._unzip(file if file.seekable() else io.BytesIO(start + file.read()))
        return self._split(start, file, is_whole)

    def _unzip(self, stored: IO[bytes]) -> Iterator[Mail]:
        """If the file is cut short, so is its last message, and that one is left out."""
        stored.seek(0)
        file = io.BufferedReader(content := _Unzipped(stored))
        last: list[Mail] = []
        for mail in self._split(file.read(_BLOCK_BYTES), file, is_whole=False):
            yield from last
            last = [mail]
        if content.cut:
            raise content.cut
        yield from last

    def _split(self, start: bytes, file: IO[bytes], is_whole: bool) -> Iterator[Mail]:
        if self.may_be_mbox and (opening := _MBOX_START.match(start)):
            start = start[opening.end() :]
            # Many a file of one message starts like an mbox.
            if is_whole and not _FROM.search(start, 1):
                yield Mail(self.path, 0, start)
                return
            for place, raw in enumerate(_split_mbox(start, file)):
                yield Mail(self.path, place, _QUOTED_FROM.sub(rb"\n\1", raw))
        elif raw := start if is_whole else start + file.read():
            yield Mail(self.path, 0, raw)


class _Unzipped(io.RawIOBase):
    """Ends where a gzip file is cut short, since a `read` that fails loses all that it had."""

    def __init__(self, stored: IO[bytes]) -> None:
        self._file = gzip.GzipFile(fileobj=stored, mode="rb")
        self.cut: EOFError | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except EOFError as error:
            self.cut = error
            return 0


def find_files(paths: Iterable[str]) -> Iterator[MailFile]:
    """The files under these paths, in a fixed order. A path that is not there fails at once."""
    sizes = [(path, 0 if path == STDIN else os.stat(path).st_size) for path in paths]
    return chain.from_iterable(
        _files_in(path) if path != STDIN and os.path.isdir(path) else [MailFile(path, size)]
        for path, size in sizes
    )


def _files_in(folder: str, may_be_mbox: bool = True) -> Iterator[MailFile]:
    # Hidden names include a Maildir's other folders, and its .Junk must not be learned as ham.
    names = sorted(
        name
        for name in os.listdir(folder)
        if not name.startswith(".") and not name.endswith(_INDEXES)
    )
    if os.path.isdir(os.path.join(folder, "cur")) or {"new", "tmp"} <= set(names):
        names, may_be_mbox = [name for name in names if name in ("cur", "new")], False
    prefix = os.path.join(folder, "")
    for name in names:
        try:
            status = os.stat(path := prefix + name)
            if stat.S_ISDIR(status.st_mode) and not (may_be_mbox and os.path.islink(path)):
                yield from _files_in(path, may_be_mbox)
            elif stat.S_ISREG(status.st_mode):
                yield MailFile(path, status.st_size, may_be_mbox)
        except OSError as error:  # moved since the listing, a broken link, or not ours
            _pass_over(prefix + name, error)


def _pass_over(path: str, error: Exception) -> None:
    log.warning("%s: could not be read: %s", path, getattr(error, "strerror", None) or error)


def _split_mbox(start: bytes, file: IO[bytes]) -> Iterator[bytes]:
    pending, searched = bytearray(start), 0
    while True:
        block, first = file.read(_BLOCK_BYTES), 0
        # A line that the next block may complete is left for then.
        limit = max(searched, len(pending) - _LONGEST_FROM_LINE) if block else len(pending)
        while (line := _FROM_LINE.search(pending, searched)) and line.start() < limit:
            searched = line.start() + 1
            if _starts_message(pending, line):
                yield bytes(pending[first:searched])
                first = searched
        del pending[:first]
        if not block:
            yield bytes(pending)
            return
        pending += block
        searched = max(0, limit - first)


def _starts_message(data: bytearray, line: re.Match[bytes]) -> bool:
    """Not every writer quotes a body's "From ", and not every one gives all three signs."""
    follows_blank_line = data.endswith((b"\n", b"\n\r"), 0, line.start())
    return follows_blank_line + bool(_TIME.search(line[1])) + bool(line[2]) >= 2
