import io
import math
import os
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import corpora
from benchmarks.mail import measure
from tallybayes import Error
from tallybayes.mail import MailFilter, backup, ledger
from tests.mail.support import assert_whole, contents, ham, message, spam, trained
from tests.mail.test_message import keys_of
from tests.support import FIXTURES, needs_corpora, plain_kernels, synthetic


def test_three_verdicts_with_evidence_that_adds_up(mail):
    results = [
        mail.classify(raw) for raw in (spam(999), message("Cheap pills and FREE money"), ham(999))
    ]
    assert [result.verdict for result in results] == ["spam", "unsure", "ham"]
    for result in results:
        assert sum(term.weight for term in result.evidence) == pytest.approx(result.score)
        assert result.probability == pytest.approx(1 / (1 + math.exp(-4 * result.score)))
    assert dict(results[1].evidence)["body: FREE money"] > 0


def test_a_short_message_and_a_chinese_sentence_are_classified(mail):
    assert (
        mail.classify("代开发票".encode()).score
        > mail.classify(b"").score
        > mail.classify("会议记录".encode()).score
    )
    assert "body: 发票" in dict(mail.classify("代开发票".encode("gbk")).evidence)


def test_scores_follow_the_formula_alone_and_in_bulk(tmp_path):
    texts, labels = synthetic(330, classes=2, words=150)
    messages, counts = (
        [message(text, number=n) for n, text in enumerate(texts)],
        [Counter(), Counter()],
    )
    with MailFilter(tmp_path / "mail.db") as mail:
        for label, name in enumerate(("ham", "spam")):
            learned = [
                raw for raw, own in zip(messages[:300], labels, strict=False) if own == label
            ]
            mail.learn_many(learned, name)
            counts[label].update(key for raw in learned for key in keys_of(raw))
        ham_size, spam_size = (count.total() + 500 for count in counts)
        floor = 0.2 / (ham_size + spam_size)

        def expected(raw):
            weights = sorted(
                math.log((counts[1][key] / spam_size + floor) / (counts[0][key] / ham_size + floor))
                for key in keys_of(raw)
            )
            return (
                sum(min(w, 0) for w in weights[:40]) + sum(max(w, 0) for w in weights[-40:])
            ) / 40

        scores = [result.score for result in mail.classify_many(messages[300:])]
        assert scores == pytest.approx(list(map(expected, messages[300:])))
        assert mail.totals.tokens == len(counts[0] | counts[1])
        with plain_kernels():
            assert [mail.classify(raw).score for raw in messages[300:]] == scores


def test_nothing_is_spam_before_enough_ham_and_nothing_is_written_by_reading(tmp_path):
    with MailFilter(tmp_path / "mail.db") as mail:
        result = mail.classify(spam(0))
        assert (result.verdict, result.probability, result.evidence) == ("unsure", 0.5, [])
        assert not any(tmp_path.iterdir())
        mail.learn_many(map(spam, range(50)), "spam")
        assert mail.classify(ham(0)).reason == "no ham has been learned yet"
        mail.learn_many(map(ham, range(199)), "ham")
        assert mail.classify(spam(99)).verdict == "unsure"
        assert "200 ham" in mail.classify(spam(99)).reason
        mail.learn(ham(199), "ham")
        assert mail.classify(spam(99)).verdict == "spam"


def test_thresholds_are_kept_and_a_tie_is_never_spam(mail, store):
    score = mail.classify(spam(999)).score
    mail.configure(spam_above=score)
    with MailFilter(store) as other:
        assert other.classify(spam(999)).verdict == "unsure"
    for bad in (
        {"spam_above": -1, "ham_below": -2},
        {"ham_below": 99},
        {"spam_above": math.nan},
        {"min_ham": -1},
    ):
        with pytest.raises(Error):
            mail.configure(**bad)
    assert mail.settings == (score, 0, 200)


def test_learning_again_counts_once_moves_and_unlearns_after_delivery(mail, store):
    before, raw = contents(store), message("something new")
    delivered = (b"Received: by elsewhere\nX-Tallybayes: spam\n" + raw).replace(b"\n", b"\r\n")
    assert [mail.learn(raw, "spam"), mail.learn(delivered, "spam")] == ["learned", "known"]
    assert mail.totals[:2] == (200, 51)
    assert mail.learn(delivered, "ham") == "moved"
    assert mail.totals[:2] == (201, 50)
    assert [mail.unlearn(raw), mail.unlearn(raw)] == [True, False]
    assert contents(store) == before


def test_two_messages_with_one_message_id_are_both_learned(mail):
    assert mail.learn_many([message("one", number=7), message("two", number=7)], "ham") == {
        "learned": 2
    }


@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 5), max_size=4), st.sampled_from(["ham", "spam", None])),
        max_size=6,
    )
)
def test_any_history_leaves_the_store_of_its_last_labels(tmp_path_factory, history):
    folder, last = tmp_path_factory.mktemp("history"), {}
    with MailFilter(folder / "a.db") as mail, MailFilter(folder / "b.db") as direct:
        for numbers, label in history:
            last |= dict.fromkeys(numbers, label)
            if label:
                mail.learn_many(map(ham, numbers), label)
            for number in numbers * (label is None):
                mail.unlearn(ham(number))
        for label in ("ham", "spam"):
            direct.learn_many((ham(number) for number in last if last[number] == label), label)
    assert contents(folder / "a.db") == contents(folder / "b.db")


def test_the_size_of_transactions_does_not_show(store, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "_KEYS_AT_ONCE", 5000)
    assert contents(trained(tmp_path / "other.db")) == contents(store)


def test_threads_can_learn_and_classify_at_once(mail, store):
    def work(number):
        mail.learn(ham(1000 + number), "ham")
        return mail.classify(spam(number)).verdict

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(work, range(30))) == {"spam"}
    assert mail.totals.ham == 230
    assert_whole(store)


def test_a_reader_does_not_wait_for_a_learner_or_see_half_its_work(mail, store):
    with MailFilter(store) as learner, learner.store.writing() as transaction:
        transaction.connection.execute("DELETE FROM counts")
        assert mail.classify(spam(0)).verdict == "spam"


def test_the_store_is_private_also_when_its_file_was_there(tmp_path):
    (there := tmp_path / "there.db").touch(0o644)
    for path in (tmp_path / "new" / "mail.db", there):
        with MailFilter(path) as mail:
            mail.learn(ham(0), "ham")
            assert {file.stat().st_mode & 0o777 for file in path.parent.glob(f"{path.name}*")} == {
                0o600
            }


def test_other_files_and_later_versions_are_refused_and_left_alone(store, tmp_path):
    (text := tmp_path / "text").write_text("not a database " * 100)
    for path, statement in {
        store: "PRAGMA user_version = 2",
        tmp_path / "other.db": "CREATE TABLE t (x)",
    }.items():
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(statement)
    for path, cause in {
        text: "not a mail store",
        store: "version 2",
        tmp_path / "other.db": "another program",
    }.items():
        before = path.read_bytes()
        with MailFilter(path) as mail, pytest.raises(Error, match=cause):
            mail.learn(ham(0), "ham")
        assert path.read_bytes() == before


def test_bad_arguments_are_named(mail):
    with pytest.raises(Error, match="must be bytes, not str"):
        mail.classify("text")
    with pytest.raises(Error, match="'spam' or 'ham'"):
        mail.learn(b"x", "junk")


def test_a_damaged_export_changes_nothing(store, tmp_path):
    whole, target = contents(store)[0], trained(tmp_path / "target.db", 3, 3)
    before = contents(target)
    for data, cause in [
        (whole[: whole.rindex(b'{"sha')], "cut short"),
        (whole[:-200], "damaged"),
        (whole.replace(b'"ham"', b'"spam"', 1), "checksum"),
        (whole + whole, "goes on"),
        (b"label,text\n", "line 1: .* not an export"),
    ]:
        with MailFilter(target) as mail, pytest.raises(Error, match=cause):
            backup.restore(mail.store, io.BytesIO(data), "export")
        assert contents(target) == before


def test_stores_and_exports_of_every_released_format_still_open(tmp_path):
    shutil.copy(FIXTURES / "mail-1.db", store := tmp_path / "mail.db")
    with (
        MailFilter(tmp_path / "restored.db") as mail,
        (FIXTURES / "mail-1.jsonl").open("rb") as file,
    ):
        backup.restore(mail.store, file, "export")
    assert contents(tmp_path / "restored.db") == contents(store)
    with MailFilter(store) as mail:
        assert [mail.classify(raw).verdict for raw in (ham(9), spam(9))] == ["ham", "spam"]
        assert all(mail.unlearn(raw) for number in range(3) for raw in (ham(number), spam(number)))
        assert mail.totals == (0, 0, 0, 0, 0)


@needs_corpora
def test_accuracy_on_the_public_mail(tmp_path):
    results = {
        (split.corpus, split.name): measure(split, tmp_path)
        for split in corpora.mail_splits(tmp_path)
    }

    def mean_area(corpus):
        return math.sqrt(
            math.prod(100 * results[corpus, name].one_minus_auc for name in ("random", "by-date"))
        )

    # The bounds are from bogofilter 1.2.5's figures. On the small split, both rank perfectly.
    assert mean_area("spamassassin") <= math.sqrt(0.0389 * 0.7937) / 2
    assert mean_area("ccert") <= math.sqrt(2.4985 * 2.6046) / 10
    english = [figures for (corpus, _), figures in results.items() if corpus == "spamassassin"]
    assert sum(figures.ham_lost for figures in english) <= 2
    assert sum(figures.spam_missed for figures in english) <= 318 / 2


@pytest.mark.parametrize(
    "damage",
    ["UPDATE facts SET value = -500", "UPDATE ledger SET label = 7", "UPDATE ledger SET keys = 5"],
)
def test_a_store_with_impossible_content_is_called_damaged(damage, store):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(damage)
    with pytest.raises(Error, match="damaged"):
        contents(store)


@pytest.mark.parametrize(("size", "loads_all"), [(3, False), (1500, True)])
def test_only_a_large_job_loads_all_the_counts(mail, monkeypatch, size, loads_all):
    messages = [spam(1000 + number) for number in range(size)]
    expected, view, asked = [mail.classify(raw).score for raw in messages[-3:]], mail.store.view, []
    monkeypatch.setattr(mail.store, "view", lambda keys=None: asked.append(keys) or view(keys))
    assert [result.score for result in mail.classify_many(messages)][-3:] == expected
    assert [keys is None for keys in asked] == [loads_all]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_what_a_forked_child_learns_stays_after_its_parent_has_closed_the_store(tmp_path):
    mail, (wait, go) = MailFilter(tmp_path / "mail.db"), os.pipe()
    mail.learn(ham(0), "ham")
    if not (child := os.fork()):
        try:
            os.read(wait, 1)
            mail.learn(ham(1), "ham")
        finally:
            os._exit(0)
    mail.close()
    os.write(go, b"!")
    os.waitpid(child, 0)
    with mail:
        assert mail.totals.ham == 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_within_a_transaction_is_refused_the_store(mail):
    with mail.store.reading():
        if not (child := os.fork()):
            status = 0
            try:
                MailFilter(mail.store.path).learn(ham(999), "ham")
            except Error as error:
                status = 7 * ("forked" in str(error))
            finally:
                os._exit(status)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal", "-shm"]])
def test_a_store_that_is_deleted_while_open_starts_afresh(tmp_path, suffixes):
    with MailFilter(path := tmp_path / "mail.db") as mail:
        mail.learn(ham(0), "ham")
        for suffix in suffixes:
            os.remove(f"{path}{suffix}")
        assert mail.totals.ham == 0
        mail.learn(spam(0), "spam")
    with MailFilter(path) as mail:
        assert mail.totals[:2] == (0, 1)
