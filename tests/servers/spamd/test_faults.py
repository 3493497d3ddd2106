"""Bad requests, slow clients, a busy store, and starting and stopping."""

import select
import socket
import stat
import zlib
from contextlib import ExitStack

import pytest

from tallybayes.mail import MailFilter
from tallybayes.servers.spamd.unix import listening_at
from tests.mail.support import ham, spam
from tests.servers.spamd.support import needs_spamc, reply_to, request, serving, status_of
from tests.support import invoke, refusal

CHECK = request("CHECK", spam(900))
TELL = request("TELL", spam(900), "Message-class: spam", "Set: local")
PACKED = zlib.compress(ham(900))

BAD = {
    "another protocol": (b"GET / HTTP/1.1\r\n\r\n", 76),
    "unknown verb": (request("SHOUT", b"a"), 76),
    "endless line": (b"\xff" * 500_000, 76),
    "endless headers": (request("CHECK", b"a", *["A: b"] * 5_000), 76),
    "no colon": (request("CHECK", b"a", "what"), 76),
    "cut in the headers": (CHECK[:25], 76),
    "cut in the message": (CHECK[:-1], 76),
    "longer than said": (CHECK + b"more", 76),
    "negative length": (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
    "two lengths": (request("CHECK", b"a", "Content-length: 2"), 76),
    "oversized": (b"CHECK SPAMC/1.5\r\nContent-length: 64000001\r\n\r\n" + bytes(10**6), 65),
    "unknown compression": (request("CHECK", PACKED, "Compress: lzma"), 76),
    "not compressed": (request("CHECK", b"plain", "Compress: zlib"), 65),
    "cut compression": (request("CHECK", PACKED[:-5], "Compress: zlib"), 65),
    "oversized inside": (request("CHECK", zlib.compress(bytes(64_000_001)), "Compress: zlib"), 65),
    "no class": (request("TELL", b"a", "Set: local"), 76),
    "set and remove": (request("TELL", b"a", "Set: local", "Remove: local"), 76),
}

# Judging a message that says "stall" waits for one that says "release".
STALLING = """
import threading
from tallybayes.mail import MailFilter
released, classify = threading.Event(), MailFilter.classify
def stalling(mail, raw):
    if raw.startswith(b"stall"): released.wait(60)
    if raw == b"release": released.set()
    if raw == b"panic": raise BaseException("in the parser")
    return classify(mail, raw)
MailFilter.classify = stalling
"""


def is_waiting(client):
    return not select.select([client], [], [], 0)[0]


@pytest.mark.parametrize("name", BAD)
def test_a_bad_request_gets_one_line_of_error(server, name):
    data, status = BAD[name]
    reply = server.ask(data)
    assert (status_of(reply), reply.count(b"\n")) == (status, 1)
    assert status_of(server.ask(CHECK)) == 0


def test_unusual_requests_are_answered(server):
    expected = server.ask(CHECK)
    assert server.ask(b"CHECK SPAMC/1.0\n\n" + spam(900)) == expected
    assert server.ask(request("CHECK", spam(900), "Unknown: 值")) == expected
    assert status_of(server.ask(request("PROCESS", b""))) == 0
    assert server.ask(b"") == b""
    client = server.connect()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in CHECK:
        client.send(bytes([byte]))
    assert reply_to(client) == expected


def test_a_large_message_comes_back_whole(server):
    raw = spam(900) + b"A long line. " * 400_000
    reply = server.ask(request("PROCESS", raw))
    assert reply.startswith(b"SPAMD/1.1 0 EX_OK\r\nSpam: True")
    assert reply.endswith(b"X-Spam-Flag: YES\n" + raw)


def test_a_slow_client_and_a_locked_store_run_out_of_time(store):
    with serving(
        store, "--allow-learn", SPAMD_SECONDS_PER_STEP=1, SPAMD_SECONDS_FOR_LOCK=0.1
    ) as server:
        slow = server.connect(CHECK[:-1])
        with MailFilter(store) as mail, mail.store.writing():
            assert status_of(server.ask(TELL)) == 75
        assert status_of(reply_to(slow)) == 75
        assert b"DidSet" in server.ask(TELL)


def test_nobody_waits_for_a_slow_message_or_for_the_lock(store):
    with serving(store, "--allow-learn", prelude=STALLING, MAX_SPAMD_LEARNERS=1) as server:
        with MailFilter(store) as mail, mail.store.writing():
            learner, stalled = (
                server.connect(TELL),
                server.connect(request("CHECK", b"stall" * 10_000)),
            )
            assert status_of(server.ask(CHECK)) == 0
            assert status_of(server.ask(TELL)) == 75
            assert status_of(server.ask(request("CHECK", b"panic"))) == 70
            assert is_waiting(learner)
            assert is_waiting(stalled)
        server.ask(request("CHECK", b"release"))
        assert status_of(reply_to(stalled)) == 0
        assert b"DidSet" in reply_to(learner)


def test_idle_and_large_requests_cannot_shut_others_out(store):
    limits = {"MAX_SPAMD_CONNECTIONS": 4, "MAX_SPAMD_HELD_BYTES": 2_000, "SMALL_SPAMD_BYTES": 1_000}
    with serving(store, **limits) as server, ExitStack() as stack:
        large = request("CHECK", bytes(1_900))
        idle = [stack.enter_context(server.connect(data)) for data in (b"", large[:-1], b"", b"")]
        assert status_of(server.ask(CHECK)) == 0
        assert status_of(reply_to(idle[0])) == 75
        assert status_of(server.ask(large)) == 75


def test_sigterm_finishes_what_is_in_flight(store):
    with serving(store) as server:
        client = server.connect(CHECK[:-10])
        server.process.terminate()
        with pytest.raises(ConnectionError):  # noqa: PT012
            while True:
                server.connect().close()
        client.sendall(CHECK[-10:])
        assert b"Spam: True" in reply_to(client)
        assert server.process.wait(60) == 0


@needs_spamc
def test_a_unix_socket_replaces_a_stale_one_and_is_removed(store, tmp_path):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path := tmp_path / "s"))
    with serving(store, "--socket", path) as server:
        assert stat.S_IMODE(path.stat().st_mode) == 0o660
        assert "in use" in refusal("mail", "serve", "--store", store, "--socket", path)
        assert server.spamc("-y", message=spam(900)) == b"TALLYBAYES_SPAM"
    assert not path.exists()


def test_a_successors_socket_is_left_alone(tmp_path):
    with ExitStack() as successor:
        with listening_at(str(path := tmp_path / "s")) as listener:
            listener.close()
            successor.enter_context(listening_at(str(path)))
        assert path.is_socket()


def test_what_cannot_be_served_is_refused_at_the_start(store, tmp_path):
    (other := tmp_path / "other").write_bytes(b"precious" * 100)
    assert "cannot listen" in refusal("mail", "serve", "--store", store, "--socket", other)
    assert "not a mail store" in refusal("mail", "serve", "--store", other, "--listen", ":0")
    assert other.read_bytes() == b"precious" * 100
    invoke("mail", "serve", "--store", store, "--socket", other, "--listen", ":0", status=2)
