"""Sharing the server among its clients."""

import asyncio
import logging
import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from tallybayes.core import limits
from tallybayes.core.errors import Error
from tallybayes.mail import MailFilter
from tallybayes.servers.spamd.connection import Connection
from tallybayes.servers.spamd.protocol import PONG, Refusal, Request, Status
from tallybayes.servers.spamd.workers import Workers

_log = logging.getLogger(__name__)


class Server:
    def __init__(self, mail: MailFilter, *, allow_learn: bool) -> None:
        self._workers, self._allow_learn = Workers(mail), allow_learn
        self._learners = asyncio.Semaphore(limits.MAX_SPAMD_LEARNERS)
        self._connections: dict[asyncio.Task[None], Connection] = {}
        # Of the connections that are waiting for their client, the longest first.
        self._deadlines: dict[asyncio.Timeout, None] = {}

    async def run(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        """Serve until SIGTERM or SIGINT, and then finish what is in flight."""
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        listener.setblocking(False)
        loop.add_reader(listener, self._accept, listener)
        on_ready()
        with closing(self._workers):
            await stop.wait()
            loop.remove_reader(listener)
            # Clients in the system's queue have connected already, and may have sent everything.
            for _ in range(limits.MAX_SPAMD_CONNECTIONS):
                self._accept(listener)
            listener.close()
            await asyncio.gather(*self._connections)

    def _accept(self, listener: socket.socket) -> None:
        try:
            client, _ = listener.accept()
        except OSError:  # there is none, or it has gone already
            return
        if len(self._connections) >= limits.MAX_SPAMD_CONNECTIONS and not self._hurry_the_slowest():
            with client, suppress(OSError):
                client.send(_logged(Refusal(Status.EX_TEMPFAIL, "there are too many connections")))
            return
        connection = Connection(client, self._has_room)
        task = asyncio.create_task(self._serve(connection))
        self._connections[task] = connection
        task.add_done_callback(self._connections.pop)

    def _hurry_the_slowest(self) -> bool:
        """End the longest wait for a client, so that idle ones cannot shut the others out."""
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)
                del self._deadlines[deadline]
                return True
        return False

    def _has_room(self) -> bool:
        held = sum(connection.held_bytes for connection in self._connections.values())
        return held <= limits.MAX_SPAMD_HELD_BYTES

    @asynccontextmanager
    async def _waiting_for_client(self, seconds: float) -> AsyncIterator[None]:
        async with asyncio.timeout(seconds) as deadline:
            self._deadlines[deadline] = None
            try:
                yield
            finally:
                self._deadlines.pop(deadline, None)

    async def _serve(self, connection: Connection) -> None:
        # An OSError means that the client has gone, or is too slow to take its reply.
        with closing(connection), suppress(OSError):
            if rest := connection.send_at_once(await self._reply(connection)):
                async with self._waiting_for_client(limits.SPAMD_SECONDS_PER_STEP):
                    await connection.send(rest)
            if not connection.is_read and len(self._connections) <= limits.MAX_SPAMD_CONNECTIONS:
                async with self._waiting_for_client(limits.SPAMD_SECONDS_TO_LINGER):
                    await connection.linger()

    async def _reply(self, connection: Connection) -> bytes:
        try:
            async with self._waiting_for_client(limits.SPAMD_SECONDS_PER_STEP):
                request = await connection.request()
            async with asyncio.timeout(limits.SPAMD_SECONDS_PER_STEP):
                return await self._answer(request)
        except TimeoutError:
            return _logged(Refusal(Status.EX_TEMPFAIL, "the request took too long"))
        except Refusal as refusal:
            return _logged(refusal)

    async def _answer(self, request: Request) -> bytes:
        match request.verb:
            case "PING":
                return PONG
            case "SKIP":
                return b""
            case "TELL" if not self._allow_learn:
                raise Refusal(Status.EX_NOPERM, "learning needs --allow-learn")
            case "TELL" if self._learners.locked():
                raise Refusal(Status.EX_TEMPFAIL, "too many messages are waiting to be learned")
            case "TELL":
                async with self._learners:
                    return await self._work(request)
            case _:
                return await self._work(request)

    async def _work(self, request: Request) -> bytes:
        """The causes of our own failures go to the log, and not to the client."""
        try:
            return await self._workers.answer(request)
        except (Refusal, asyncio.CancelledError):
            raise
        except (Error, OSError) as error:
            _log.error("%s", error)
            return Refusal(Status.EX_TEMPFAIL, "the store cannot be used now").reply
        except BaseException as error:  # a panic in a parser, too
            _log.error("%s failed: %r", request.verb, error)
            return Refusal(Status.EX_SOFTWARE, "the server failed on this message").reply


def _logged(refusal: Refusal) -> bytes:
    _log.warning("Refused with %s", refusal)
    return refusal.reply
