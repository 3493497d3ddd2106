"""Stopping on a signal: at once, except in the middle of a move."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class _Stopped(BaseException):
    """Not an `Exception`, so that nothing takes it for a failure and goes on."""


class Stopper:
    def __init__(self) -> None:
        self._asked = self._held = False

    @contextmanager
    def listening(self) -> Iterator[None]:
        """SIGTERM or SIGINT ends the block quietly."""
        usual = {kind: signal.signal(kind, self._hear) for kind in (signal.SIGTERM, signal.SIGINT)}
        try:
            with suppress(_Stopped):
                yield
        finally:
            for kind, handler in usual.items():
                signal.signal(kind, handler)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Let the block finish first."""
        self._held = True
        try:
            yield
        finally:
            self._held = False
        self.check()

    def check(self) -> None:
        """For loops to call too, since Python drops what is raised within a finaliser."""
        if self._asked and not self._held:
            raise _Stopped

    def _hear(self, *_: object) -> None:
        self._asked = True
        self.check()
