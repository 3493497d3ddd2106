"""Requests and replies, as they are on the wire."""

import re
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

VERBS = {
    *("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS"),
    *("PING", "SKIP", "TELL"),
}
PONG = b"SPAMD/1.5 0 PONG\r\n"

_FIRST_LINE = re.compile(r"([A-Z_]+) SPAMC/1\.([0-9]{1,3})")
_LENGTH = re.compile(r"[0-9]{1,18}")


class Status(IntEnum):
    """From sysexits.h."""

    EX_DATAERR = 65
    EX_SOFTWARE = 70
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76
    EX_NOPERM = 77


class Refusal(Exception):
    """The protocol's error. Its cause is always in our words, never the client's."""

    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(f"{status.value} {status.name}: {cause}")

    @property
    def reply(self) -> bytes:
        # spamc ignores the status. Given a blank line too, it would say "already learned".
        return f"SPAMD/1.1 {self}\r\n".encode()


class Request(NamedTuple):
    verb: str
    minor_version: int
    headers: dict[str, str]  # all in lower case
    message: bytes = b""

    @classmethod
    def of(cls, first_line: str) -> "Request":
        match = _FIRST_LINE.fullmatch(first_line)
        if not match or match[1] not in VERBS:
            raise Refusal(Status.EX_PROTOCOL, "a request starts with a known verb and SPAMC/1.x")
        return cls(match[1], int(match[2]), {})

    def add_header(self, line: str) -> None:
        name, colon, value = map(str.strip, line.lower().partition(":"))
        if not colon:
            raise Refusal(Status.EX_PROTOCOL, "a header has no colon")
        if self.headers.setdefault(name, value) != value and name == "content-length":
            raise Refusal(Status.EX_PROTOCOL, "there are two lengths")

    @property
    def length(self) -> int | None:
        """Old clients give none, and end the message by closing their side."""
        if (length := self.headers.get("content-length")) is None:
            return None
        if not _LENGTH.fullmatch(length):
            raise Refusal(Status.EX_PROTOCOL, "Content-length is not a number of bytes")
        return int(length)

    @property
    def is_compressed(self) -> bool:
        if self.headers.get("compress", "zlib") != "zlib":
            raise Refusal(Status.EX_PROTOCOL, "the only compression is zlib")
        return "compress" in self.headers

    def is_local(self, header: str) -> bool:
        """Whether Set or Remove names our store. There is no remote one."""
        return "local" in map(str.strip, self.headers.get(header, "").split(","))


def success(headers: Mapping[str, object], body: bytes = b"") -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"SPAMD/1.1 0 EX_OK\r\n{lines}\r\n".encode() + body
