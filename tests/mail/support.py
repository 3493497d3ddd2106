"""Small messages, and a store that has learned some."""

import io
import sqlite3
from contextlib import closing

from tallybayes.mail import MailFilter, backup

_HAM = ["Minutes of the design meeting", "Lunch on Friday with the team", "会议记录和下周的计划"]
_SPAM = ["Cheap pills and FREE money", "You are a winner, claim your prize", "优惠代开发票请联系"]


def message(body, subject="Hello", number=0, headers=""):
    text = f"From: a@example.org\nMessage-ID: <{number}@example.org>\n"
    return f"{text}Subject: {subject}\n{headers}\n{body}\n".encode()


def ham(number):
    return message(f"{'. '.join(_HAM)}. See you, note{number}", _HAM[number % 3], number)


def spam(number):
    return message(f"{'! '.join(_SPAM)}! Act now, offer{number}", _SPAM[number % 3], -number - 1)


def trained(path, hams=200, spams=50):
    with MailFilter(path) as mail:
        mail.learn_many(map(ham, range(hams)), "ham")
        mail.learn_many(map(spam, range(spams)), "spam")
    return path


def mbox(messages):
    return b"".join(
        b"From a@example.org Mon Jan  1 10:00:00 2024\n" + raw + b"\n" for raw in messages
    )


def contents(path):
    """Everything that a store knows, to compare it with another."""
    with MailFilter(path) as mail, mail.store.reading() as transaction:
        backup.export(mail.store, exported := io.BytesIO())
        return exported.getvalue(), transaction.totals, list(transaction.buckets())


def assert_whole(path):
    """SQLite finds no damage, and the counts are exactly those of the ledger."""
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    found, rebuilt = contents(path), path.with_name("rebuilt.db")
    with MailFilter(rebuilt) as mail:
        backup.restore(mail.store, io.BytesIO(found[0]), "export")
    assert contents(rebuilt) == found
    rebuilt.unlink()
