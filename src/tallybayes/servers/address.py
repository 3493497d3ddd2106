"""Where a server listens."""

import socket
from ipaddress import ip_address
from typing import NamedTuple

from tallybayes.core.errors import Error

_LOOPBACK = "127.0.0.1"
_BACKLOG = 1024


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Read HOST:PORT. Without a host it is loopback, and port 0 is any that is free."""
        host, _, port = text.rpartition(":")
        if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 1 << 16):
            raise Error(f"an address is HOST:PORT, as in {_LOOPBACK}:8000, not {text!r}")
        return cls(host.removeprefix("[").removesuffix("]") or _LOOPBACK, int(port))

    @classmethod
    def of(cls, listener: socket.socket) -> "Address":
        return cls(*listener.getsockname()[:2])

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server(self, family=family, backlog=_BACKLOG)
        except (OSError, UnicodeError, TypeError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise Error(f"cannot listen on {self}: {cause}") from None
        # Connections inherit this. Without it, a reply in two writes would wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
