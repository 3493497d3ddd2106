"""The SQLite file that holds the counts and the ledger, and reading from it.

In WAL mode, a reader sees the last whole transaction and never waits for a learner.
"""

import os
import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from weakref import WeakSet

from tallybayes.core.errors import Error
from tallybayes.core.kernels import Buffer
from tallybayes.mail.records import BUCKET_SHIFT, BUCKETS, Table
from tallybayes.mail.verdicts import LABELS, Settings, Totals

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"TBms")

_SCHEMA = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID",
    "CREATE TABLE counts (bucket INTEGER PRIMARY KEY, records BLOB NOT NULL)",
    "CREATE TABLE ledger (identity BLOB NOT NULL UNIQUE, label INT NOT NULL, keys BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)
# Several blobs fit such a page, so little of it is wasted.
_PAGE_BYTES = 16_384
_KEPT_LOG_BYTES = 20_000_000  # a little more than the log holds between checkpoints
_SECONDS_TO_WAIT = 600
_SECONDS_BETWEEN_TRIES = 0.01

File = tuple[int, int]  # its device and inode


def default_path() -> str:
    import platformdirs

    return os.path.join(platformdirs.user_data_dir("tallybayes", appauthor=False), "mail.db")


class View(NamedTuple):
    """All that a verdict takes from a store."""

    table: Table
    totals: Totals
    settings: Settings


class Transaction:
    """One consistent view of a store."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        facts = dict(connection.execute("SELECT name, value FROM facts"))
        for name, value in facts.items():
            if not isinstance(value, int | float) or (name in Totals._fields and value < 0):
                raise sqlite3.DatabaseError(f"its {name} is {value!r}")
        self.totals = Totals(**{name: facts[name] for name in facts.keys() & Totals._fields})
        self.settings = Settings(**{name: facts[name] for name in facts.keys() & Settings._fields})

    def put(self, facts: Totals | Settings) -> None:
        self.connection.executemany("REPLACE INTO facts VALUES (?, ?)", facts._asdict().items())
        if isinstance(facts, Totals):
            self.totals = facts
        else:
            self.settings = facts

    def label_of(self, identity: bytes) -> str | None:
        """What a message has been learned as, if it has."""
        query = "SELECT label != 0 FROM ledger WHERE identity = ?"
        row = self.connection.execute(query, (identity,)).fetchone()
        return LABELS[row[0]] if row else None

    def buckets(self, numbers: set[int] | None = None) -> Iterator[tuple[int, bytes]]:
        """These buckets, or all, in order. Empty ones are absent."""
        chosen = "" if numbers is None else f"WHERE bucket IN ({','.join(map(str, numbers))})"
        for number, records in self.connection.execute(
            f"SELECT * FROM counts {chosen} ORDER BY bucket"
        ):
            if not isinstance(records, bytes) or len(records) % 8 or not 0 <= number < BUCKETS:
                raise sqlite3.DatabaseError("a bucket of counts is malformed")
            yield number, records

    def table(self, keys: Buffer | None = None) -> Table:
        """All the counts, or enough of them to look these keys up."""
        wanted = None if keys is None else {key >> BUCKET_SHIFT for key in keys}
        return Table.of(self.buckets(wanted))


class Store:
    """A store, which is made when it is first written to. Threads can share it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.seconds_to_wait: float = _SECONDS_TO_WAIT  # for another learner; set before any use
        self._idle: deque[sqlite3.Connection] = deque()
        self._file: File | None = None  # that they are to
        self._in_use: list[File | None] = []  # an item for each transaction
        _stores.add(self)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        if self._exists():
            with self._connection() as connection:
                connection.execute("BEGIN")
                if self._is_set_up(connection):
                    yield Transaction(connection)
                    return
        empty = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            _set_up(empty)
            yield Transaction(empty)
        finally:
            empty.close()

    def view(self, keys: Buffer | None = None) -> View:
        """Of the whole store, or of enough to look these keys up."""
        with self.reading() as transaction:
            return View(transaction.table(keys), transaction.totals, transaction.settings)

    def revision(self) -> object:
        """Changes when another `Store` writes, provided that this one has a single user."""
        if not self._exists():
            return None
        with self._connection() as connection:
            # Only the numbers of one connection can be compared.
            return connection, connection.execute("PRAGMA data_version").fetchone()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Wait for other learners. All that is done is kept, or on any failure none of it."""
        if not self._exists():
            create_privately(self.path)
            self._exists()  # which notes the new file
        with self._connection() as connection:
            if not self._is_set_up(connection):
                os.chmod(self.path, 0o600)  # it may have been an empty file already
                connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
                _switch_to_wal(connection, self.seconds_to_wait)
            # In WAL mode this still survives a power cut whole, if perhaps a transaction short.
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
            connection.execute("BEGIN IMMEDIATE")
            if not self._is_set_up(connection):
                _set_up(connection)
            yield Transaction(connection)
            connection.execute("COMMIT")

    def _exists(self) -> bool:
        """Also let go of a file that was deleted, where lessons would vanish."""
        file = None
        with suppress(FileNotFoundError):  # one that may not be looked at is an error, not empty
            file = (status := os.stat(self.path)).st_dev, status.st_ino
        if file != self._file:
            self._file = file
            self.close()
        return file is not None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if (file := self._file) in _inherited:
            raise Error(
                f"{self.path}: this process was forked while a thread was using the store, "
                "so SQLite cannot lock it here"
            )
        self._in_use.append(file)
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = sqlite3.connect(
                    self.path,
                    timeout=self.seconds_to_wait,
                    isolation_level=None,
                    check_same_thread=False,
                )
            try:
                yield connection
            finally:
                connection.rollback()
                if file == self._file:
                    self._idle.append(connection)
                else:
                    connection.close()
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
                raise Error(
                    f"{self.path}: the store, its -wal and -shm files and their folder "
                    "must be writable, even for classifying"
                ) from None
            raise Error(f"{self.path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise Error(
                f"{self.path}: the file is damaged, or is not a mail store: {error}"
            ) from None
        finally:
            self._in_use.remove(file)

    def _is_set_up(self, connection: sqlite3.Connection) -> bool:
        application, version, tables = format_of(connection)
        if tables and application != _APPLICATION_ID:
            raise Error(f"{self.path}: this is another program's database, not a mail store")
        if version > VERSION:
            raise Error(f"{self.path}: the store has format version {version}: upgrade tallybayes")
        return bool(tables)


_stores: WeakSet[Store] = WeakSet()
_inherited: set[File | None] = set()


def _close_all() -> None:
    """A child would get a connection without its locks, and what it wrote could be lost."""
    for store in list(_stores):
        store.close()


def _note_inherited() -> None:
    for store in _stores:
        _inherited.update(store._in_use, [store._file] if store._idle else [])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all, after_in_child=_note_inherited)


def create_privately(path: str) -> None:
    """Make an empty file for a database, unless there is one."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    # Exclusive, since closing a file that SQLite has open would release its locks.
    with suppress(FileExistsError):
        os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL, 0o600))


def format_of(connection: sqlite3.Connection) -> tuple[int, int, int]:
    """The application and version of a database, and how many tables and indexes it has."""
    return connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()


def _set_up(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def _switch_to_wal(connection: sqlite3.Connection, seconds_to_wait: float) -> None:
    """SQLite does not wait its turn for this, as when two learners start on a new store."""
    deadline = time.monotonic() + seconds_to_wait
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(_SECONDS_BETWEEN_TRIES)
