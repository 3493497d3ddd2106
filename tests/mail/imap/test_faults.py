"""Crashes, dropped connections, signals and rival runs."""

import signal
import socket
import ssl
import subprocess
from contextlib import contextmanager
from unittest import mock

import pytest
from imapclient import IMAPClient

from tallybayes.mail import MailFilter
from tests.mail.imap.dovecot import PASSWORD, wait_for
from tests.mail.imap.mailbox import INBOX, JUNK
from tests.mail.support import ham, spam
from tests.support import COMMAND, invoke

SPAM = spam(900)
STEPS = [("full", "move"), ("no MOVE", "copy"), ("no MOVE", "uid_expunge")]


class Crash(Exception):
    pass


def crash(_):
    raise Crash


def drop(client):
    client.socket().shutdown(socket.SHUT_RDWR)


@contextmanager
def fault(owner, step, action, when="after"):
    """Act once, just before or after a step."""
    usual, pending = getattr(owner, step), [action]

    def faulty(self, *arguments, **options):
        if pending and when == "before":
            pending.pop()(self)
        result = usual(self, *arguments, **options)
        if pending:
            pending.pop()(self)
        return result

    with mock.patch.object(owner, step, faulty):
        yield
    assert not pending


def crash_while_moving(box, step, when):
    box.run()
    box.add(INBOX, SPAM)
    with fault(IMAPClient, step, crash, when), pytest.raises(Crash):
        box.run()


@pytest.mark.parametrize(
    ("box", "step", "when"),
    [(*step, "after") for step in STEPS] + [(*step, "before") for step in STEPS[:2]],
    indirect=["box"],
)
def test_the_next_run_completes_a_move(box, step, when):
    crash_while_moving(box, step, when)
    box.run()
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([], [SPAM], (0, 0))


@pytest.mark.parametrize("renumbered", [False, True])
@pytest.mark.parametrize(("box", "step"), STEPS, indirect=["box"])
def test_a_move_back_after_a_crash_is_respected(box, step, renumbered):
    crash_while_moving(box, step, "after")
    box.move(SPAM, JUNK, INBOX)
    if renumbered:
        box.renumber(INBOX)
    box.run()
    box.run()
    is_clear = step != "copy" and not renumbered
    assert (set(box.holds(INBOX)), box.holds(JUNK), box.learned) == ({SPAM}, [], (is_clear, 0))


def test_a_lesson_outlives_a_crash(box):
    box.add(INBOX, ham(900))
    with fault(MailFilter, "learn_many", crash, "before"), pytest.raises(Crash):
        box.run()
    box.run()
    assert box.learned == (1, 0)


@pytest.mark.parametrize(
    ("box", "step"),
    [("full", "plain_login"), ("full", "fetch"), ("full", "move"), ("no MOVE", "add_flags")],
    indirect=["box"],
)
def test_a_dropped_connection_is_made_again_with_a_fresh_password(box, step, tmp_path):
    box.run()
    box.add(INBOX, SPAM)
    command = f"sh -c 'echo >> {tmp_path}/calls; echo {PASSWORD}'"
    with fault(IMAPClient, step, drop, "before"):
        assert "connection was lost" in box.run("--password-command", command)
    assert (tmp_path / "calls").read_text() == "\n\n"
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([], [SPAM], (0, 0))


def test_pauses_grow_and_a_single_run_gives_up(box, monkeypatch):
    monkeypatch.setattr(IMAPClient, "list_folders", lambda client: (drop(client), client.noop()))
    *retries, last = invoke(*box.arguments(), status=1).stderr.splitlines()
    assert [line.split()[-2] for line in retries] == ["0.001", "0.002", "0.004"]
    assert last.startswith("Error: 127.0.0.1: the connection was lost")


def test_renumbering_within_a_pass_moves_no_other_message(box):
    def replace_the_folder(_):
        box.client.rename_folder("Work", "Former")
        box.client.create_folder("Work")
        box.add("Work", ham(900))  # which takes the UID that the spam had

    box.client.create_folder("Work")
    box.run("--inbox", "Work")
    box.add("Work", SPAM)
    with fault(MailFilter, "classify", replace_the_folder):
        assert "Trying again" in box.run("--inbox", "Work")
    assert (box.holds("Work"), box.holds(JUNK), box.learned) == ([ham(900)], [], (0, 0))


@pytest.mark.parametrize(("box", "step"), STEPS[:2], indirect=["box"])
def test_a_refused_move_keeps_the_message(box, step):
    box.run()
    box.add(INBOX, SPAM)
    with fault(IMAPClient, step, lambda _: box.client.delete_folder(JUNK), "before"):
        assert "Error: 127.0.0.1: " in invoke(*box.arguments(), status=1).stderr
    assert (box.holds(INBOX), box.flags(INBOX)) == ([SPAM], [set()])
    box.client.create_folder(JUNK)
    box.run()
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([], [SPAM], (0, 0))


@pytest.mark.parametrize("box", ["no MOVE"], indirect=True)
def test_sigterm_lets_a_move_finish(box):
    box.run()
    box.add(INBOX, SPAM)
    with fault(IMAPClient, "copy", lambda _: signal.raise_signal(signal.SIGTERM)):
        box.run("--watch")
    assert (box.holds(INBOX), box.holds(JUNK)) == ([], [SPAM])


def test_a_watcher_outlasts_a_connection_dropped_while_idle(box):
    box.run()

    def arrive_unheard(client):
        drop(client)
        box.add(INBOX, SPAM)

    with (
        fault(IMAPClient, "idle", arrive_unheard),
        fault(IMAPClient, "move", lambda _: signal.raise_signal(signal.SIGTERM)),
    ):
        assert "Trying again" in box.run("--watch")
    assert box.holds(JUNK) == [SPAM]


@pytest.mark.parametrize(("box", "interval"), [("full", 1000), ("no MOVE", 1)], indirect=["box"])
def test_two_watchers_move_each_message_once_and_stop_cleanly(box, interval):
    """The first server has IDLE, and the second is polled."""
    box.run()
    command = [*COMMAND, *box.arguments("--watch", "--interval", interval)]
    watchers = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    messages = [spam(number) for number in range(900, 903)]
    try:
        for raw in messages:
            box.add(INBOX, raw)
            wait_for(lambda: not box.client.folder_status(INBOX)[b"MESSAGES"])
    finally:
        for watcher in watchers:
            watcher.terminate()
        said = "".join(watcher.communicate(timeout=60)[1] for watcher in watchers)
    assert [watcher.returncode for watcher in watchers] == [0, 0]
    assert (box.holds(JUNK), said.count("Spam, score"), box.learned) == (messages, 3, (0, 0))


def test_news_that_arrives_in_pieces_keeps_the_connection(box):
    """A packet may end in the middle of a line."""
    box.run()
    usual = IMAPClient.idle

    def idle(client):
        usual(client)
        box.add(INBOX, SPAM)
        start = client.socket().recv(4)
        read_line = client._imap.readline

        def join_the_pieces():
            del client._imap.readline
            if client.socket().gettimeout() == 0:
                raise ssl.SSLWantReadError
            return start + read_line()

        client._imap.readline = join_the_pieces

    with (
        mock.patch.object(IMAPClient, "idle", idle),
        fault(IMAPClient, "move", lambda _: signal.raise_signal(signal.SIGTERM)),
    ):
        assert "Trying again" not in box.run("--watch")
    assert box.holds(JUNK) == [SPAM]


def test_an_inbox_that_cannot_be_changed_is_no_lost_connection(box):
    box.run()
    box.add(INBOX, SPAM)
    usual = IMAPClient.select_folder

    def select(client, name, readonly=False):
        if not readonly:
            raise IMAPClient.ReadOnlyError(f'"{name}" is not writable')
        return usual(client, name, readonly)

    with mock.patch.object(IMAPClient, "select_folder", select):
        said = invoke(*box.arguments(), status=1).stderr
    assert said.splitlines()[1:] == ['Error: 127.0.0.1: "INBOX" is not writable']
