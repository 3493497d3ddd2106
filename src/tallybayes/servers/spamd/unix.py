"""Listening on a Unix socket."""

import errno
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tallybayes.core.errors import Error

# The mail server is another user, and is let in through the group.
_MODE = 0o660


@contextmanager
def listening_at(path: str) -> Iterator[socket.socket]:
    """Take the place of a dead server's socket, but of nothing else, and remove ours at the end."""
    if not path:
        raise Error("the socket needs a file name")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            if _is_stale(path):
                os.unlink(path)
            listener.bind(path)
            os.chmod(path, _MODE)  # nobody can connect yet
            listener.listen(socket.SOMAXCONN)
        except OSError as error:
            raise Error(f"cannot listen on {path}: {error.strerror or error}") from None
        try:
            yield listener
        finally:
            listener.close()
            with suppress(OSError):
                # A successor may have taken the name while we finished our last requests.
                if _is_stale(path):
                    os.unlink(path)


def _is_stale(path: str) -> bool:
    """Whether this is a socket on which nobody listens."""
    if not (os.path.lexists(path) and stat.S_ISSOCK(os.lstat(path).st_mode)):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(path) == errno.ECONNREFUSED
