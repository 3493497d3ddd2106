"""The SQLite file, beside the store, in which ``mail imap`` remembers what it has seen and done."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from tallybayes.core.errors import Error
from tallybayes.mail.store import create_privately, format_of

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"TBim")
_SECONDS_TO_WAIT = 600

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS accounts (
    account INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, since REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS folders (
    account INT, side TEXT, name TEXT NOT NULL, validity INT NOT NULL,
    old INT NOT NULL, done INT NOT NULL, PRIMARY KEY (account, side)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS messages (
    key BLOB, account INT, side TEXT, stage TEXT NOT NULL, PRIMARY KEY (key, account)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS copies (
    account INT, side TEXT, uid INT, key BLOB NOT NULL, leaving INT NOT NULL,
    PRIMARY KEY (account, side, uid)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS copies_by_key ON copies (account, key);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


def path_beside(store: str) -> str:
    """Every link to a store leads to the same state."""
    return f"{os.path.realpath(store)}.imap"


@contextmanager
def opened(path: str, *, scratch: bool) -> Iterator[sqlite3.Connection]:
    """With ``scratch``, a temporary copy that leaves the file as it is, or absent."""
    if not scratch:
        create_privately(path)
    try:
        with _connect("" if scratch else path) as connection:
            if scratch and os.path.exists(path):
                with _connect(path) as original:
                    original.backup(connection)
            _set_up(connection, path)
            yield connection
    except sqlite3.OperationalError as error:
        raise Error(f"{path}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise Error(f"{path}: the file is damaged, or is not IMAP state: {error}") from None


def _connect(path: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT))


def _set_up(connection: sqlite3.Connection, path: str) -> None:
    application, version, tables = format_of(connection)
    if not tables:
        connection.executescript(_SCHEMA)
    elif application != _APPLICATION_ID:
        raise Error(f"{path}: this is another program's database, not IMAP state")
    elif version > VERSION:
        raise Error(f"{path}: the state has format version {version}: upgrade tallybayes")
