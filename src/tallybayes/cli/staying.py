"""What the commands that keep running have in common."""

import gc
import socket

from tallybayes.cli.terminal import notice
from tallybayes.servers.address import Address


def listening_on(place: str) -> socket.socket:
    listener = Address.parse(place).listen()
    if not (address := Address.of(listener)).is_loopback:
        notice(f"Anyone who can reach {address} can use this server: it has no passwords.")
    return listener


def resume_collecting(objects: int = 1_000) -> None:
    """Commands all but switch collection off, which a process that stays cannot afford."""
    gc.freeze()  # so that collections are short
    gc.set_threshold(objects)
