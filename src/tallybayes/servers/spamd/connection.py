"""Reading one client's request within the limits, and sending it the reply.

This works on the bare socket, since asyncio's streams cost several more turns of the loop.
"""

import asyncio
import socket
import zlib
from collections.abc import Callable

from tallybayes.core import limits
from tallybayes.servers.spamd.protocol import Refusal, Request, Status

_CHUNK_BYTES = 1 << 16


class Connection:
    """``has_room`` says whether the server can hold what its connections have received."""

    def __init__(self, client: socket.socket, has_room: Callable[[], bool]) -> None:
        client.setblocking(False)
        self.held_bytes = 0
        self.is_read = False  # to the end of its message
        self._client, self._has_room = client, has_room
        self._loop = asyncio.get_running_loop()
        self._unread = b""
        self._head_room = limits.MAX_SPAMD_HEAD_BYTES

    async def request(self) -> Request:
        self._unread = await self._receive()
        if not self._unread:  # a monitor has only looked whether the port is open
            return Request("SKIP", 0, {})
        request = Request.of(await self._line())
        if request.verb in ("PING", "SKIP"):  # old clients send no blank line after these
            return request
        while line := await self._line():
            request.add_header(line)
        return request._replace(message=await self._message(request.length, request.is_compressed))

    def send_at_once(self, reply: bytes) -> bytes:
        """Return what did not fit, which is seldom anything."""
        try:
            return reply[self._client.send(reply) :]
        except BlockingIOError:
            return reply

    async def send(self, reply: bytes) -> None:
        await self._loop.sock_sendall(self._client, reply)

    def close(self) -> None:
        self._client.close()

    async def linger(self) -> None:
        """Closing with bytes unread would reset the connection, and could lose the reply."""
        self._client.shutdown(socket.SHUT_WR)
        self.held_bytes = 0
        while await self._receive():
            pass

    async def _receive(self) -> bytes:
        data = await self._loop.sock_recv(self._client, _CHUNK_BYTES)
        if len(data) == _CHUNK_BYTES:  # a fast sender never makes us wait, so give others a turn
            await asyncio.sleep(0)
        return data

    async def _line(self) -> str:
        while (end := self._unread.find(b"\n", 0, self._head_room)) < 0:
            if len(self._unread) >= self._head_room:
                raise Refusal(Status.EX_PROTOCOL, "the request's headers are too long")
            if not (data := await self._receive()):
                raise Refusal(Status.EX_PROTOCOL, "the request ends within its headers")
            self._unread += data
        line, self._unread = self._unread[:end], self._unread[end + 1 :]
        self._head_room -= end + 1
        return line.removesuffix(b"\r").decode("latin-1")

    async def _message(self, length: int | None, is_compressed: bool) -> bytes:
        _check_size(length or 0)
        message, received = bytearray(), 0
        inflater = zlib.decompressobj() if is_compressed else None
        data = self._unread
        while data or (received != length and (data := await self._receive())):
            _check_size(received := received + len(data))
            if length is not None and received > length:
                break
            if inflater:
                await self._inflate(inflater, data, message)
            else:
                self._keep(data, message)
            data = b""
        if length not in (None, received):
            raise Refusal(Status.EX_PROTOCOL, "the message is not as long as Content-length says")
        if inflater and (not inflater.eof or inflater.unused_data):
            raise Refusal(Status.EX_DATAERR, "the compressed message does not end with the request")
        self.is_read = True
        return bytes(message)

    async def _inflate(self, inflater: "zlib._Decompress", data: bytes, message: bytearray) -> None:
        """A piece at a time, since one chunk can grow a thousandfold."""
        try:
            while piece := inflater.decompress(data, _CHUNK_BYTES):
                self._keep(piece, message)
                data = inflater.unconsumed_tail
                await asyncio.sleep(0)
        except zlib.error:
            raise Refusal(Status.EX_DATAERR, "the compressed message is damaged") from None

    def _keep(self, data: bytes, message: bytearray) -> None:
        message += data
        self.held_bytes = len(message)
        _check_size(self.held_bytes)
        # Small messages always have room, or a few large ones could shut everybody out.
        if self.held_bytes > limits.SMALL_SPAMD_BYTES and not self._has_room():
            raise Refusal(Status.EX_TEMPFAIL, "too many large messages are in hand")


def _check_size(size: int) -> None:
    if size > limits.MAX_SPAMD_BODY_BYTES:
        raise Refusal(
            Status.EX_DATAERR, f"the message is over {limits.MAX_SPAMD_BODY_BYTES:,} bytes"
        )
