"""A real server in a process of its own, and clients for it."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tallybayes.servers.address import Address
from tests.support import spawn

needs_spamc = pytest.mark.skipif(not shutil.which("spamc"), reason="spamc is not installed")

_START = """
from tallybayes.core import limits
vars(limits).update({limits!r})
{prelude}
from tallybayes.cli.start import run
run()
"""


class Running:
    def __init__(self, process, store):
        self.process, self.store = process, store
        said = ""
        while not (line := process.stderr.readline()).startswith("Listening on "):
            assert line, said
            said += line
        self.place = line.split()[-1]

    def spamc(self, *options, message=b"", status=0):
        if self.place.startswith("/"):
            place = ("-U", self.place)
        else:
            place = ("-d", "127.0.0.1", "-p", Address.parse(self.place).port)
        done = spawn("spamc", "-x", *place, *options, input=message, text=False, check=False)
        assert done.returncode == status, done
        return done.stdout

    def connect(self, data=b""):
        client = socket.create_connection(Address.parse(self.place), timeout=60)
        client.sendall(data)
        return client

    def ask(self, data):
        client = self.connect(data)
        client.shutdown(socket.SHUT_WR)
        return reply_to(client)


@contextmanager
def serving(store, *options, prelude="", **limits):
    """``prelude`` is Python that runs first in the server's process."""
    place = () if "--socket" in options else ("--listen", "127.0.0.1:0")
    start = _START.format(limits=limits, prelude=prelude)
    command = (sys.executable, "-c", start, "mail", "serve", "--store", store, *place, *options)
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Running(process, store)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def request(verb, message, *headers, version="1.5"):
    lines = [f"{verb} SPAMC/{version}", f"Content-length: {len(message)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + message


def reply_to(client):
    with client, client.makefile("rb") as file:
        return file.read()


def status_of(reply):
    return int(reply.split()[1])
