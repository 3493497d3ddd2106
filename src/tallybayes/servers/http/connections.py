"""Running the server, with the limits on connections that uvicorn lacks."""

import asyncio
import json
import signal
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tallybayes.core.limits import MAX_HEAD_BYTES, MAX_HTTP_CONNECTIONS

# A client has its timeout to send a request, and then so many of them to get the answer.
_TIMEOUTS_TO_ANSWER = 4


class _Connection(HttpToolsProtocol):
    timeout: float
    _timer: asyncio.TimerHandle | None = None
    _head_bytes: int | None = 0  # None once the head has been read
    _is_receiving = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(self.timeout)
        if len(self.connections) > MAX_HTTP_CONNECTIONS:
            self._refuse(
                503, f"there are more connections than the limit of {MAX_HTTP_CONNECTIONS:,}"
            )

    def data_received(self, data: Any) -> None:
        is_in_head = self._head_bytes is not None
        super().data_received(data)
        # Unless a request ended in this data, all of it belongs to an unfinished head.
        if is_in_head and self._head_bytes is not None and self._is_receiving:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.pipeline:
                self._refuse(431, f"the headers are over the limit of {MAX_HEAD_BYTES:,} bytes")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_receiving = True
        self._allow(self.timeout)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._head_bytes, self._is_receiving = 0, False
        self._allow(self.timeout * _TIMEOUTS_TO_ANSWER)

    def eof_received(self) -> Any:
        if self._is_receiving:
            self._refuse(400, "the request was cut short")
        elif self.cycle and not self.cycle.response_complete:
            self.cycle.keep_alive = False
            return True  # a client that has only stopped sending still gets its answer
        return None

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._expire)

    def _expire(self) -> None:
        if self._is_receiving or not self.cycle:
            self._refuse(408, f"the request took more than {self.timeout:g} seconds to arrive")
        self.transport.abort()  # closing would wait for a client that does not read

    def _refuse(self, status: int, cause: str) -> None:
        is_answered = self._head_bytes is None and self.cycle and self.cycle.response_started
        if not (self.transport.is_closing() or is_answered):
            body = json.dumps({"error": cause})
            head = (
                f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write((head + body).encode())
        self.transport.close()


def run(app: Any, listener: socket.socket, timeout: float, announce: Callable[[], None]) -> None:
    """Serve until a signal comes, and then finish the requests that are in flight."""
    config = uvicorn.Config(
        app,
        http=type("Connection", (_Connection,), {"timeout": timeout}),
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it has stopped, which should not count as a failure.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    announce()
    server.run([listener])
