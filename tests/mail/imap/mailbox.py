"""A user's mailbox: what they do with their mail program, and the command run on it."""

import os
import ssl
from unittest import mock

from imapclient import IMAPClient

from tallybayes.mail import MailFilter
from tests.mail.imap.dovecot import HOST, PASSWORD
from tests.support import invoke

INBOX, JUNK = "INBOX", "Junk"


class Mailbox:
    def __init__(self, server, store, user=None):
        self.server, self.store, self.user = server, store, user or os.urandom(6).hex()
        self.log_in()
        self.client.create_folder(JUNK)
        with MailFilter(store) as mail:
            self._before = mail.totals

    def log_in(self):
        context = ssl.create_default_context(cafile=self.server.ca_file)
        self.client = IMAPClient(HOST, self.server.port, ssl_context=context, timeout=60)
        self.client.login(self.user, PASSWORD)

    def arguments(self, *more):
        """Later options override earlier ones."""
        place = ("--host", HOST, "--port", self.server.port, "--ca-file", self.server.ca_file)
        words = ("mail", "imap", "--store", self.store, "--user", self.user, *place, *more)
        return list(map(str, words))

    def run(self, *more):
        return invoke(*self.arguments(*more)).stderr

    def add(self, folder, *messages, flags=(), date=None):
        for raw in messages:
            self.client.append(folder, raw, flags, date)

    def _all(self, folder):
        self.client.select_folder(folder, readonly=True)
        found = self.client.fetch(self.client.search(), ["BODY.PEEK[]", "FLAGS"])
        return [
            (uid, each[b"BODY[]"].replace(b"\r\n", b"\n"), set(each[b"FLAGS"]) - {b"\\Recent"})
            for uid, each in sorted(found.items())
        ]

    def holds(self, folder):
        return [raw for _, raw, _ in self._all(folder)]

    def flags(self, folder):
        return [flags for _, _, flags in self._all(folder)]

    def _choose(self, folder, message):
        uids = [uid for uid, raw, _ in self._all(folder) if raw == message]
        self.client.select_folder(folder)
        return uids

    def flag(self, folder, message, flag):
        self.client.add_flags(self._choose(folder, message), [flag])

    def move(self, message, source, target):
        # Dovecot obeys MOVE even where it does not announce it.
        (uid,) = self._choose(source, message)
        with mock.patch.object(self.client, "has_capability"):
            self.client.move(uid, target)

    def renumber(self, folder):
        """Have the server lose its UIDs."""
        before = self.client.select_folder(folder)[b"UIDVALIDITY"]
        self.client.logout()
        place = self.server.root / "homes" / self.user / "mail"
        place = place if folder == INBOX else place / f".{folder}"
        for index in place.glob("dovecot.*index*"):
            index.unlink()
        (place / "dovecot-uidlist").write_text(f"3 V{before + 100} N1\n")
        self.log_in()
        assert self.client.select_folder(folder)[b"UIDVALIDITY"] != before

    @property
    def learned(self):
        """The ham and the spam that the store has gained."""
        with MailFilter(self.store) as mail:
            return mail.totals.ham - self._before.ham, mail.totals.spam - self._before.spam
