"""Certificates, passwords, and the one line for each failure."""

import logging
import socket
import sys
from unittest import mock

import pytest
import trustme
from imapclient import IMAPClient

from tests.mail.imap.dovecot import HOST, PASSWORD
from tests.mail.imap.mailbox import JUNK
from tests.support import refusal

DONE = "moved 0 to Junk"


@pytest.mark.parametrize("auth", ["password", "xoauth2", "oauthbearer"])
def test_each_login_works_and_shows_no_secret(box, auth, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    (file := tmp_path / "secret").write_text(f"{PASSWORD}\r\nnotes\n")
    arguments = ("--auth", auth, "--password-file", file)
    assert DONE in box.run(*arguments)
    file.write_text("wrong-secret")
    what = "password" if auth == "password" else "token"
    line = refusal(*box.arguments(*arguments, "--watch"))
    assert line == f"Error: {HOST}: the server refused the {what} of {box.user}"
    assert "AUTHENTICATE" not in caplog.text
    assert PASSWORD not in caplog.text


def test_login_serves_where_plain_is_not_offered(box, monkeypatch):
    monkeypatch.setattr(IMAPClient, "has_capability", lambda *_: False)
    assert DONE in box.run()
    assert "not offer STARTTLS" in refusal(
        *box.arguments("--starttls", "--port", box.server.plain_port)
    )
    assert "not offer XOAUTH2" in refusal(*box.arguments("--auth", "xoauth2"))
    monkeypatch.setenv("TALLYBAYES_IMAP_PASSWORD", "密码")
    assert refusal(*box.arguments()).endswith("only ASCII names and passwords")


def test_the_password_is_asked_for_only_on_a_terminal(box, monkeypatch):
    monkeypatch.delenv("TALLYBAYES_IMAP_PASSWORD")
    assert "no password" in refusal(*box.arguments())
    monkeypatch.setattr("tallybayes.cli.mail.imap.sys", mock.Mock())
    with mock.patch("click.prompt", return_value=PASSWORD) as prompt:
        assert DONE in box.run()
    assert prompt.call_args.kwargs["hide_input"]


@pytest.mark.parametrize("starttls", [False, True])
def test_certificates_are_verified(box, starttls, tmp_path):
    way = ("--starttls", "--port", box.server.plain_port) if starttls else ()
    assert DONE in box.run(*way)
    trustme.CA().cert_pem.write_to_path(stranger := tmp_path / "stranger.pem")
    assert "not trusted" in refusal(*box.arguments(*way, "--ca-file", stranger))
    assert "mismatch" in refusal(*box.arguments(*way, "--host", "localhost"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--ca-file", "absent.pem"), "absent.pem: No such file"),
        (("--ca-file", __file__), "no certificate"),
        (("--password-file", "absent"), "absent: No such file"),
        (("--password-command", "true"), "is empty"),
        (("--password-command", "'hush"), "unclosed quote"),
        (("--password-command", "./absent hush"), "cannot be run"),
        (("--password-command", "sh -c 'echo hush; echo hush >&2; exit 3'"), "status 3"),
        (("--junk", "没有"), "no folder 没有"),
        (("--junk", "inbox"), "cannot be both"),
    ],
)
def test_a_failure_is_one_line(box, options, words):
    line = refusal(*box.arguments(*options))
    assert words in line
    assert "hush" not in line


def test_a_wrong_port_is_explained(box):
    assert "try --starttls" in refusal(*box.arguments("--port", box.server.plain_port))
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        assert "cannot connect" in refusal(*box.arguments("--port", closed.getsockname()[1]))


def test_a_missing_junk_folder_or_extra_is_explained(box, monkeypatch):
    box.client.delete_folder(JUNK)
    assert "give --junk one of INBOX" in refusal(*box.arguments())
    monkeypatch.setitem(sys.modules, "imapclient", None)
    monkeypatch.delitem(sys.modules, "tallybayes.mail.imap.connection")
    assert "install the imap extra" in refusal(*box.arguments())


@pytest.mark.parametrize("user", ["ann lee", "OFFICE\\ann", 'ann"(x)'])
def test_any_name_can_log_in_where_there_is_only_login(box, user, monkeypatch):
    usual = IMAPClient.has_capability
    assert "no Junk folder" in refusal(*box.arguments("--user", user))
    monkeypatch.setattr(
        IMAPClient, "has_capability", lambda it, name: name != "AUTH=PLAIN" and usual(it, name)
    )
    assert "no Junk folder" in refusal(*box.arguments("--user", user))


@pytest.mark.parametrize("name", [b'"R&D"', b'"Q&A-list"', b"NIL", b"2024"])
def test_a_folder_with_an_odd_name_is_no_obstacle(box, name, monkeypatch):
    usual = IMAPClient._proc_folder_list
    monkeypatch.setattr(
        IMAPClient, "_proc_folder_list", lambda it, lines: usual(it, [b'() "." ' + name, *lines])
    )
    assert "Learned 0 ham" in box.run()
