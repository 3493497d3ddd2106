"""Running the server, with the limits on connections that uvicorn lacks."""

import asyncio
import json
import signal
import socket
from collections.abc import Callable, Sized
from http import HTTPStatus
from typing import Any, cast

import uvicorn
from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from tallybayes.core.limits import MAX_HEAD_BYTES, MAX_HTTP_CONNECTIONS

# A client has its timeout to send a request, and then so many of them to get the answer.
_TIMEOUTS_TO_ANSWER = 4
# A connection that has been quiet for less probably has a request on its way.
_SECONDS_UNTIL_IDLE = 1.0


class _Parser(HttpRequestParser):
    """httptools skips the body of a request that offers another protocol, as all of Java's do."""

    def __init__(self, connection: "_Connection") -> None:
        super().__init__(connection)
        self.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
        self._connection = connection

    def feed_data(self, data: Any) -> None:
        parser, connection = self, self._connection
        while True:
            try:
                return HttpRequestParser.feed_data(parser, data)
            except HttpParserUpgrade as stop:
                if not connection.is_offered_upgrade:
                    raise
                data = connection.head_without_upgrade() + data[stop.args[0] :]
                parser = connection.parser = _Parser(connection)


class _Flow(FlowControl):
    """uvicorn would read on after each answer, however many requests are waiting for theirs."""

    def __init__(self, transport: asyncio.Transport, waiting: Sized) -> None:
        super().__init__(transport)
        self._waiting = waiting

    def resume_reading(self) -> None:
        if not self._waiting:
            super().resume_reading()


class _Connection(HttpToolsProtocol):
    timeout: float
    _timer: asyncio.TimerHandle | None = None
    _quiet_since: float  # when it was made, or last answered
    _head_bytes = 0  # since a head, a piece of a body or a request last ended
    _is_receiving = _is_in_body = _is_stopping = False
    _answering: RequestResponseCycle | None = None  # where ``cycle`` is the last that was read

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.parser, self.flow = _Parser(self), _Flow(transport, self.pipeline)
        self._allow(self.timeout)
        self._quiet_since = self.loop.time()
        if len(self.connections) > MAX_HTTP_CONNECTIONS:
            (self._longest_idle() or self)._make_way()

    def _longest_idle(self) -> "_Connection | None":
        latest = self.loop.time() - _SECONDS_UNTIL_IDLE
        every = cast("set[_Connection]", self.connections)
        idle = (each for each in every if each._quiet_since < latest and not each._is_busy)
        return min(idle, key=lambda each: each._quiet_since, default=None)

    @property
    def _is_busy(self) -> bool:
        return (
            self._is_receiving
            or bool(self.cycle and not self.cycle.response_complete)
            or self.transport.is_closing()
            or self.transport.get_write_buffer_size() > 0
        )

    def _make_way(self) -> None:
        if self.cycle:
            self.transport.close()  # clients expect that between requests, and connect again
        else:
            self._refuse(
                503, f"there are more connections than the limit of {MAX_HTTP_CONNECTIONS:,}"
            )

    def data_received(self, data: Any) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES:
            self._refuse(431, f"the headers are over the limit of {MAX_HEAD_BYTES:,} bytes")

    @property
    def is_offered_upgrade(self) -> bool:
        return self.parser.should_upgrade() and self.parser.get_method() != b"CONNECT"

    def head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b": ".join(header) for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([*lines, b"", b""])

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_receiving = True
        self._allow(self.timeout)

    def on_headers_complete(self) -> None:
        if self.is_offered_upgrade:
            return
        super().on_headers_complete()
        self._head_bytes, self._is_in_body = 0, True
        if not self.pipeline:
            self._answering = self.cycle
        if self._is_stopping:
            self.cycle.keep_alive = False

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self.is_offered_upgrade:
            return
        super().on_message_complete()
        self._head_bytes, self._is_receiving, self._is_in_body = 0, False, False
        self._allow(self.timeout * _TIMEOUTS_TO_ANSWER)

    def on_response_complete(self) -> None:
        self._quiet_since = self.loop.time()
        if self.pipeline:
            self._answering = self.pipeline[-1][0]
        super().on_response_complete()

    def shutdown(self) -> None:
        """uvicorn would drop a request whose head is still arriving."""
        self._is_stopping = True
        if self._is_in_body or not self._is_receiving:
            super().shutdown()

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
        if self._answering:
            self._answering.disconnected = True
        super().connection_lost(exc)

    def _allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._expire)

    def _expire(self) -> None:
        if self._is_receiving or not self.cycle:
            self._refuse(408, f"the request took more than {self.timeout:g} seconds to arrive")
        # Closing would wait for a client that does not read. An older uvloop has yet to send.
        self._timer = self.loop.call_later(0.01, self.transport.abort)

    def _refuse(self, status: int, cause: str) -> None:
        is_answered = self._is_in_body and self.cycle.response_started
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
