"""What is remembered of one account.

A side is ``ham`` for the Inbox and ``spam`` for Junk. A message belongs on one side, and has a
copy wherever it has been seen. Copies go by UID, and are dropped when UIDVALIDITY changes.
Messages go by content, and are never forgotten.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tallybayes.mail.imap.folder import BATCH, Folder
from tallybayes.mail.verdicts import HAM, SPAM

# A message's stage: it is to be judged, needs nothing, is to be learned, or has been learned.
NEW, SEEN, OWED, LEARNED = "new", "seen", "owed", "learned"


class Progress(NamedTuple):
    """UIDs in a folder."""

    old: int  # the last that was there before the first run
    done: int  # the last that has been read


class Copy(NamedTuple):
    key: bytes
    side: str
    uid: int
    leaving: bool  # it was judged spam, and its move is not known to be complete
    home: str | None  # its message's side; None if a move was broken off and left that in doubt


class State:
    """Changes take effect at `commit`."""

    def __init__(self, connection: sqlite3.Connection, account: str) -> None:
        self._connection, self.commit = connection, connection.commit
        connection.execute(
            "INSERT OR IGNORE INTO accounts (name, since) VALUES (?, ?)", (account, time.time())
        )
        self._account, self.since = connection.execute(
            "SELECT account, since FROM accounts WHERE name = ?", (account,)
        ).fetchone()
        self.commit()

    def _run(self, statement: str, **values: object) -> list[Any]:
        return self._connection.execute(statement, {"a": self._account, **values}).fetchall()

    def progress(self, side: str, folder: Folder) -> Progress:
        """Where to go on reading, which is from the start if the folder was renumbered."""
        rows = self._run(
            "SELECT name, validity, old, done FROM folders WHERE account = :a AND side = :side",
            side=side,
        )
        old = folder.last
        if rows:
            name, validity, *uids = rows[0]
            progress = Progress(*uids)
            if (name, validity) == (folder.name, folder.validity):
                return progress
            if progress.done >= progress.old:
                old = 0  # all the old mail is known by its content
            for copies in self._pages("leaving AND c.side = :side", side=side):
                for copy in copies:
                    self.call_off(copy.key)
            self._run("DELETE FROM copies WHERE account = :a AND side = :side", side=side)
        self._run(
            "REPLACE INTO folders VALUES (:a, :side, :name, :validity, :old, 0)",
            side=side,
            name=folder.name,
            validity=folder.validity,
            old=old,
        )
        return Progress(old, 0)

    def advance(self, side: str, uid: int) -> None:
        self._run(
            "UPDATE folders SET done = max(done, :uid) WHERE account = :a AND side = :side",
            side=side,
            uid=uid,
        )

    def knows(self, key: bytes) -> bool:
        """In any account, since one mailbox may be reached under several names."""
        return bool(self._run("SELECT 1 FROM messages WHERE key = :key", key=key))

    def add(self, key: bytes, side: str, uid: int, stage: str) -> None:
        """Note a copy. A message that is known keeps its side and its stage."""
        row = {"key": key, "side": side, "uid": uid, "stage": stage}
        self._run("INSERT OR IGNORE INTO messages VALUES (:key, :a, :side, :stage)", **row)
        self._run("INSERT OR IGNORE INTO copies VALUES (:a, :side, :uid, :key, 0)", **row)

    def drop(self, copy: Copy) -> None:
        self._run(
            "DELETE FROM copies WHERE account = :a AND side = :side AND uid = :uid",
            side=copy.side,
            uid=copy.uid,
        )

    def place(self, key: bytes, side: str | None, stage: str) -> None:
        self._run(
            "REPLACE INTO messages VALUES (:key, :a, :side, :stage)",
            key=key,
            side=side,
            stage=stage,
        )

    def condemn(self, key: bytes) -> None:
        self.place(key, SPAM, SEEN)
        self._set_leaving(key, True)

    def call_off(self, key: bytes) -> None:
        """Give up a move. Wherever the message turns out to be says nothing about it."""
        self.place(key, None, SEEN)
        self._set_leaving(key, False)

    def _set_leaving(self, key: bytes, leaving: bool) -> None:
        self._run(
            "UPDATE copies INDEXED BY copies_by_key SET leaving = :leaving "
            f"WHERE account = :a AND key = :key AND side = '{HAM}'",
            key=key,
            leaving=leaving,
        )

    def copies_of(self, keys: Iterable[bytes]) -> list[Copy]:
        return [copy for key in keys for copy in self._copies("c.key = :key", key=key)]

    def astray(self) -> Iterator[list[Copy]]:
        """Copies that are not on their message's side."""
        return self._pages("c.side IS NOT m.side")

    def leaving(self) -> Iterator[list[Copy]]:
        return self._pages("leaving")

    def at_stage(self, stage: str, side: str) -> Iterator[list[Copy]]:
        return self._pages(
            "stage = :stage AND m.side = :side AND c.side = :side", stage=stage, side=side
        )

    def _pages(self, condition: str, **values: object) -> Iterator[list[Copy]]:
        """Each page is a query of its own, so the caller may make changes in between."""
        query, after = f"{condition} AND c.key > :after ORDER BY c.key LIMIT {BATCH}", b""
        while page := self._copies(query, after=after, **values):
            after = page[-1].key
            yield page

    def _copies(self, condition: str, **values: object) -> list[Copy]:
        rows = self._run(
            "SELECT c.key, c.side, uid, leaving, m.side FROM copies c INDEXED BY copies_by_key "
            f"CROSS JOIN messages m USING (key, account) WHERE c.account = :a AND {condition}",
            **values,
        )
        return list(map(Copy._make, rows))
