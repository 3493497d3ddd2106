"""What is learned and what is moved."""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from imapclient import IMAPClient

from tallybayes.mail import MailFilter
from tallybayes.mail.imap import folder, state
from tests.mail.imap.mailbox import INBOX, JUNK, Mailbox
from tests.mail.support import contents, ham, spam
from tests.support import FIXTURES, refusal

HAM, SPAM, OTHER_SPAM = ham(900), spam(900), spam(901)


def on(*kinds):
    return pytest.mark.parametrize("box", kinds, indirect=True)


def test_the_first_run_learns_both_folders_and_moves_nothing(box):
    box.add(INBOX, HAM, SPAM)
    box.add(JUNK, OTHER_SPAM)
    assert box.run() == "Learned 2 ham and 1 spam; judged 0 new; moved 0 to Junk.\n"
    assert box.run() == "Learned 0 ham and 0 spam; judged 0 new; moved 0 to Junk.\n"
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([HAM, SPAM], [OTHER_SPAM], (2, 1))
    assert box.flags(INBOX) + box.flags(JUNK) == [set()] * 3
    assert Path(f"{box.store}.imap").stat().st_mode & 0o077 == 0


@on("full", "no MOVE")
def test_new_spam_is_moved_and_no_verdict_is_learned(box):
    box.run()
    box.add(INBOX, ham(901), flags=[b"\\Deleted"])
    box.add(INBOX, HAM, SPAM)
    assert "judged 2 new; moved 1" in box.run()
    box.run()
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([ham(901), HAM], [SPAM], (0, 0))
    assert box.flags(INBOX) + box.flags(JUNK) == [{b"\\Deleted"}, set(), set()]


@on("bare")
def test_without_uidplus_nothing_is_expunged(box):
    box.run()
    box.add(INBOX, HAM, flags=[b"\\Deleted"])
    box.add(INBOX, SPAM)
    box.run()
    box.run()
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([HAM, SPAM], [SPAM], (0, 0))
    assert box.flags(INBOX) + box.flags(JUNK) == [{b"\\Deleted"}, {b"\\Deleted"}, set()]


@on("no MOVE")
def test_the_original_stays_if_its_copy_is_not_found(box, monkeypatch):
    box.run()
    box.add(INBOX, SPAM)
    monkeypatch.setattr(IMAPClient, "copy", lambda *_: None)
    box.run()
    box.run()
    assert (box.holds(INBOX), box.flags(INBOX), box.learned) == ([SPAM], [set()], (0, 0))


@on("full", "no MOVE")
def test_what_the_user_moves_is_learned_and_stays(box):
    box.run()
    box.add(INBOX, HAM, SPAM)
    box.run()
    box.move(SPAM, JUNK, INBOX)
    box.move(HAM, INBOX, JUNK)
    assert "Learned 1 ham and 1 spam" in box.run()
    with MailFilter(box.store) as mail:
        assert (mail.learn(SPAM, "ham"), mail.learn(HAM, "spam")) == ("known", "known")
    assert (box.holds(INBOX), box.holds(JUNK)) == ([SPAM], [HAM])
    box.move(HAM, JUNK, INBOX)
    box.run()
    assert box.learned == (2, 0)


def test_an_answer_teaches_ham_and_reading_does_not(box):
    box.run()
    box.add(INBOX, HAM, ham(901), flags=[b"\\Seen"])
    box.run()
    box.flag(INBOX, HAM, b"\\Answered")
    box.run()
    assert box.learned == (1, 0)


def test_spam_sent_again_is_not_taken_for_a_move_back(box):
    first, second = (b"Received: by mx id %d\n" % number + SPAM for number in (1, 2))
    box.run()
    for delivery in (first, second, second):
        box.add(INBOX, delivery)
        box.run()
    assert (box.holds(INBOX), box.holds(JUNK), box.learned) == ([second], [first, second], (0, 0))


def test_old_flagged_and_learned_mail_is_spared(box):
    box.run()
    with MailFilter(box.store) as mail:
        mail.learn(spam(902), "ham")
        mail.configure(spam_above=0)
        assert {mail.classify(raw).verdict for raw in (SPAM, OTHER_SPAM)} == {"spam"}
    box.add(INBOX, SPAM, date=datetime(2020, 1, 1))
    box.add(INBOX, OTHER_SPAM, flags=[b"\\Flagged"])
    box.add(INBOX, spam(902))
    assert "judged 3 new; moved 0" in box.run()


def test_verdicts_given_at_delivery_are_not_learned(box):
    box.add(INBOX, b"X-Tallybayes: ham; probability=0.0\n" + HAM)
    box.add(JUNK, b"X-Tallybayes: spam; probability=1.0\n" + SPAM)
    box.add(JUNK, b"X-Tallybayes: unsure; probability=0.6\n" + OTHER_SPAM)
    box.run()
    assert box.learned == (0, 1)


def test_verdicts_of_our_spamd_server_are_not_learned(box):
    """spamass-milter passes on only its X-Spam headers."""
    status = b"X-Spam-Status: %s, score=1.0 required=1.5\n\ttests=%s\n"
    box.add(INBOX, status % (b"No", b"TALLYBAYES_UNSURE") + HAM)
    box.add(JUNK, status % (b"Yes", b"TALLYBAYES_SPAM") + SPAM)
    box.add(JUNK, status % (b"Yes", b"BAYES_99") + OTHER_SPAM)
    box.run()
    assert box.learned == (0, 1)


def test_a_changed_uidvalidity_loses_nothing(box):
    box.run()
    box.add(INBOX, HAM, SPAM, OTHER_SPAM)
    box.run()
    box.move(SPAM, JUNK, INBOX)
    box.add(INBOX, spam(902))
    box.renumber(INBOX)
    box.renumber(JUNK)
    with MailFilter(box.store) as mail:
        mail.configure(spam_above=0)
    box.run()
    assert sorted(box.holds(INBOX)) == sorted([HAM, SPAM])
    assert (box.holds(JUNK), box.learned) == ([OTHER_SPAM, spam(902)], (1, 0))


def test_a_dry_run_changes_nothing(box):
    box.add(JUNK, OTHER_SPAM)
    assert "Would learn 0 ham and 1 spam" in box.run("--dry-run")
    assert [path.name for path in box.store.parent.iterdir()] == ["mail.db"]
    box.run()
    box.add(INBOX, SPAM)
    box.move(OTHER_SPAM, JUNK, INBOX)
    before = contents(box.store), Path(f"{box.store}.imap").read_bytes()
    assert "1 ham and 0 spam; judged 1 new; would move 1" in box.run("--dry-run")
    assert (contents(box.store), Path(f"{box.store}.imap").read_bytes()) == before
    assert box.holds(INBOX) == [SPAM, OTHER_SPAM]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("垃圾邮件", ()),
        ("INBOX.Spam", ()),
        ("Unwanted", ()),
        ("广告 & 推销", ("--junk", "广告 & 推销")),
    ],
)
def test_junk_is_found_by_flag_name_or_option(box, name, options):
    box.client.delete_folder(JUNK)
    box.client.create_folder(name)
    box.client.create_folder("工作")
    box.run("--inbox", "工作", *options)
    box.add("工作", SPAM)
    box.run("--inbox", "工作", *options)
    assert box.holds(name) == [SPAM]


def test_fetches_are_bounded_in_number_and_bytes(box, monkeypatch):
    sizes, fetch = [], IMAPClient.fetch

    def measured(*arguments):
        found = fetch(*arguments)
        sizes.append([len(fields.get(b"BODY[]<0>", b"")) for fields in found.values()])
        return found

    box.add(INBOX, *map(ham, range(900, 911)), ham(911) + b"long\n" * 5_000)
    monkeypatch.setattr(folder, "MAX_FETCHED_BYTES", 2_000)
    for module in (folder, state):
        monkeypatch.setattr(module, "BATCH", 3)
    monkeypatch.setattr(IMAPClient, "fetch", measured)
    box.run()
    box.add(INBOX, *map(spam, range(900, 908)))
    assert "moved 8" in box.run()
    assert (max(map(len, sizes)), max(map(sum, sizes)), box.learned) == (3, 2_000, (12, 0))


def test_state_of_version_1_is_read(box):
    """In the fixture, SPAM and OTHER_SPAM were moved to Junk, and HAM was passed."""
    shutil.copy(FIXTURES / "imap-1.db", f"{box.store}.imap")
    other = Mailbox(box.server, box.store, "fixture")
    other.add(INBOX, HAM, SPAM)
    other.add(JUNK, OTHER_SPAM)
    with closing(sqlite3.connect(f"{box.store}.imap")) as connection, connection:
        connection.execute("UPDATE folders SET validity = 1")
    assert other.run() == "Learned 1 ham and 0 spam; judged 0 new; moved 0 to Junk.\n"
    other.client.logout()


def test_state_that_cannot_be_read_is_refused(box):
    box.run()
    with closing(sqlite3.connect(path := Path(f"{box.store}.imap"))) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "upgrade tallybayes" in refusal(*box.arguments())
    shutil.copy(box.store, path)
    assert "another program's" in refusal(*box.arguments())
    path.write_bytes(b"not a database" * 100)
    assert "damaged" in refusal(*box.arguments())
