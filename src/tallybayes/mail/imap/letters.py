"""A fetched message, and what it is known by from one folder to the next."""

from functools import cached_property
from hashlib import sha256

from tallybayes.mail.message import Message
from tallybayes.mail.raw import STATUS_HEADER, TEST_PREFIX, VERDICT_HEADER
from tallybayes.mail.verdicts import HAM, SPAM

_KEY_BYTES = 16


class Letter:
    def __init__(self, uid: int, raw: bytes, flags: set[bytes], arrived: float) -> None:
        self.uid, self.raw, self.flags, self.arrived = uid, raw, flags, arrived

    @cached_property
    def _message(self) -> Message:
        return Message(self.raw)

    @cached_property
    def identity(self) -> bytes:
        """What the store knows it by."""
        return self._message.identity

    @cached_property
    def key(self) -> bytes:
        """The same after a move, but not for spam sent again, which must not pass for one."""
        route = "".join("".join(self._message.identifying_headers.get("received", [])).split())
        return sha256(self.identity + route.encode(errors="surrogatepass")).digest()[:_KEY_BYTES]

    @property
    def subject(self) -> str:
        return self._message.headers.get("subject", [""])[0]

    @property
    def filtered_as(self) -> str | None:
        """Where ``mail filter`` or ``mail serve`` sent it at delivery, if either saw it."""
        headers = self._message.headers
        tests = (each.partition(TEST_PREFIX)[2] for each in headers.get(STATUS_HEADER.lower(), []))
        if stamps := headers.get(VERDICT_HEADER.lower()) or list(filter(None, tests)):
            return SPAM if stamps[0].strip().lower().startswith(SPAM) else HAM
        return None
