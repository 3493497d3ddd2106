"""Where a password or token comes from. No error repeats what a source holds, or a command."""

import shlex
import subprocess

from tallybayes.core.errors import Error
from tallybayes.mail.imap.errors import Setback

_MOST_BYTES = 1 << 16
_SECONDS_FOR_COMMAND = 120


def from_file(path: str) -> str:
    with open(path, "rb") as file:
        return first_line(file.readline(_MOST_BYTES), path)


def from_command(command: str) -> str:
    try:
        words = shlex.split(command)
    except ValueError:
        raise Error("the password command has an unclosed quote or escape") from None
    if not words:
        raise Error("the password command is empty")
    try:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_FOR_COMMAND
        )
    except OSError as error:
        raise Error(f"the password command cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise Setback(f"the password command took over {_SECONDS_FOR_COMMAND} s") from None
    if done.returncode:  # renewing a token fails while the network is down
        raise Setback(f"the password command failed with status {done.returncode}")
    return first_line(done.stdout, "the password command")


def first_line(data: bytes, source: str) -> str:
    """Password managers put notes on later lines."""
    try:
        secret = data.splitlines()[0].decode("utf-8-sig") if data else ""
    except UnicodeDecodeError:
        raise Error(f"{source}: the password is not UTF-8") from None
    if not secret:
        raise Error(f"{source}: the password is empty")
    return secret
