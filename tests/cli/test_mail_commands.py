import csv
import io
import json
import mailbox
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tallybayes.cli.mail.main import mail as group
from tallybayes.mail import MailFilter
from tests.mail.support import assert_whole, contents, ham, mbox, message, spam, trained
from tests.support import COMMAND, ROOT, invoke, refusal, spawn, synthetic

STORE = ("--store", "mail.db")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in {
        "ham.eml": ham(900),
        "spam.eml": spam(900),
        "unsure.eml": message("Cheap pills and FREE money"),
    }.items():
        Path(name).write_bytes(data)
    return trained(tmp_path / "mail.db")


def stats(*store):
    return json.loads(invoke("mail", "stats", *(store or STORE), "--json").stdout)


def big_mbox(name, size, seed=0):
    texts, _ = synthetic(size, seed=seed, words=100)
    Path(name).write_bytes(
        mbox(message(text, number=f"{seed}-{n}") for n, text in enumerate(texts))
    )
    return name


def pipe(data, *arguments, **options):
    return spawn(
        *COMMAND, "mail", "filter", *arguments, input=data, text=False, check=False, **options
    )


def test_learning_twice_moving_and_unlearning(store):
    before = contents(store)
    assert "1 learned" in invoke("mail", "learn", *STORE, "--spam", "-", stdin=ham(900)).stderr
    assert "1 already known" in invoke("mail", "learn", *STORE, "--spam", "ham.eml").stderr
    assert (
        "1 moved" in invoke("mail", "learn", *STORE, "--ham", "ham.eml", "--spam", "ham.eml").stderr
    )
    assert (stats()["ham"], stats()["spam"]) == (201, 50)
    assert (
        "1 unlearned, 1 not found"
        in invoke("mail", "unlearn", *STORE, "ham.eml", "spam.eml").stderr
    )
    assert contents(store) == before


def test_classify_in_each_format():
    Path("=box").write_bytes(mbox([ham(901), spam(901)]))
    first, second = map(
        json.loads,
        invoke("mail", "classify", *STORE, "=box", "--format", "jsonl").stdout.splitlines(),
    )
    assert list(first) == ["source", "index", "message_id", "verdict", "probability", "score"]
    assert list(first.values())[:4] == ["=box", 0, "<901@example.org>", "ham"]
    assert (second["index"], second["verdict"]) == (1, "spam")
    rows = list(
        csv.DictReader(
            io.StringIO(invoke("mail", "classify", *STORE, "=box", "--format", "csv").stdout)
        )
    )
    assert [(row["source"], float(row["score"])) for row in rows] == [
        ("'=box", first["score"]),
        ("'=box", second["score"]),
    ]
    assert invoke("mail", "classify", *STORE, "=box").stdout.splitlines()[1].split()[::3] == [
        "spam",
        "=box#1",
    ]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["spam.eml"], 0),
        (["ham.eml"], 1),
        (["unsure.eml"], 2),
        (["absent.eml"], 3),
        (["--bad"], 3),
        ([os.devnull], 3),
    ],
)
def test_exit_statuses_like_bogofilters(arguments, status):
    assert invoke("mail", "classify", *STORE, "--exit-status", *arguments, status=status).output


def test_worker_processes_give_the_same_results_as_one(store):
    box = big_mbox("box", 1500)
    for jobs in (1, 3):
        spawn(*COMMAND, "mail", "learn", "--store", f"{jobs}.db", "--spam", box, "--jobs", jobs)
    assert contents(Path("1.db")) == contents(Path("3.db"))
    outputs = {
        spawn(*COMMAND, "mail", "classify", *STORE, box, "--jobs", jobs).stdout for jobs in (1, 3)
    }
    # This process has threads, so its workers are spawned and not forked.
    assert outputs == {invoke("mail", "classify", *STORE, box, "--jobs", 2).stdout}
    assert len(outputs.pop().splitlines()) == 1500


def test_explain_evaluate_and_config():
    assert "spam  body: Cheap pills" in invoke("mail", "explain", *STORE, "unsure.eml").stdout
    assert (
        json.loads(invoke("mail", "explain", *STORE, "spam.eml", "--json").stdout)["evidence"][0][
            "weight"
        ]
        > 0
    )
    paths = ("--ham", "ham.eml", "--ham", "spam.eml", "--spam", "unsure.eml")
    figures = json.loads(invoke("mail", "evaluate", *STORE, *paths, "--json").stdout)
    assert [figures[name] for name in ("ham_lost", "spam_missed", "unsure", "one_minus_auc")] == [
        1,
        1,
        1,
        0.5,
    ]
    invoke("mail", "config", *STORE, "--spam-above", 99)
    assert "spam-above  99.0" in invoke("mail", "config", *STORE).stdout
    assert re.search(r"Ham lost +0/2", invoke("mail", "evaluate", *STORE, *paths).stdout)
    assert b"X-Tallybayes: unsure;" in pipe(spam(900), *STORE).stdout


def test_an_export_restores_the_whole_store(store):
    invoke("mail", "config", *STORE, "--ham-below", -0.5)
    invoke("mail", "export", *STORE, "backup")
    assert Path("backup").stat().st_mode & 0o777 == 0o600
    invoke("mail", "import", "--store", "a.db", "backup")
    invoke("mail", "import", "--store", "b.db", stdin=invoke("mail", "export", *STORE).stdout_bytes)
    assert contents(Path("a.db")) == contents(Path("b.db")) == contents(store)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["learn", *STORE, "--spam", "spam.eml", "--ham", "absent"], "absent: No such file"),
        (["stats", "--store", "ham.eml"], "ham.eml: the file is damaged, or is not a mail store"),
        (["config", *STORE, "--ham-below", 5], "above the spam threshold"),
        (["export", "--store", "absent.db", "ham.eml"], "absent.db: No such file"),
        (["export", *STORE, "mail.db"], "would replace"),
        (["import", *STORE, "ham.eml"], "ham.eml, line 1"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(arguments, cause, store):
    before = contents(store)
    assert cause in refusal("mail", *arguments)
    assert contents(store) == before


@pytest.mark.parametrize("command", group.list_commands(None))
def test_every_command_has_an_example_in_its_help(command):
    assert f"  tallybayes mail {command} " in invoke("mail", command, "--help").stdout


def test_the_store_defaults_to_the_users_data_folder(tmp_path):
    home = {"HOME": tmp_path, "XDG_DATA_HOME": ""}
    spawn(*COMMAND, "mail", "learn", "--ham", "ham.eml", env=home)
    (found,) = (path for path in tmp_path.rglob("tallybayes/mail.db"))
    assert stats("--store", found)["ham"] == 1


def test_filter_adds_its_header_and_imports_nothing_heavy():
    data = spam(900).replace(b"\n", b"\r\n") + b"\xff\0 no last line end"
    done = pipe(b"X-Tallybayes: ham\r\n" + data, *STORE, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert (done.returncode, done.stdout) == (
        0,
        b"X-Tallybayes: spam; probability=1.0000\r\n" + data,
    )
    assert b"sqlite3" in done.stderr
    assert not re.search(rb"numpy|numba|click", done.stderr)


def test_filter_before_any_training_marks_the_message_unsure():
    done = pipe(ham(0), "--store=none.db")
    assert (done.returncode, done.stdout) == (
        0,
        b"X-Tallybayes: unsure; probability=0.5000\n" + ham(0),
    )


@pytest.mark.parametrize(
    "arguments", [["--store", "ham.eml"], ["--store", "."], ["--no-such-option"], ["--store"]]
)
def test_when_filter_fails_the_message_still_goes_out(arguments):
    done = pipe(spam(0), *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (75, spam(0), 1)


def test_filter_loses_no_mail_to_a_broken_installation(tmp_path):
    (tmp_path / "fast_mail_parser.py").write_text("raise ImportError('broken')")
    done = pipe(spam(0), *STORE, env={"PYTHONPATH": tmp_path})
    assert (done.returncode, done.stdout) == (75, spam(0))
    assert b"broken" in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_filter_asks_for_another_try_when_it_cannot_write():
    with open("/dev/full", "wb") as full:
        done = pipe(spam(0), *STORE, capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (75, b"Error: No space left on device\n")


def test_a_write_that_is_cut_short_is_a_failure_also_when_unbuffered():
    limited = (
        "sh",
        "-c",
        'ulimit -f 40; exec "$@" > out',
        "sh",
        *COMMAND,
        "mail",
        "filter",
        *STORE,
    )
    env = {"PYTHONUNBUFFERED": 1, "PYTHONDONTWRITEBYTECODE": 1}
    done = spawn(*limited, input="\n" + "word " * 20_000, env=env, check=False)
    assert (done.returncode, done.stderr) == (75, "Error: File too large\n")


@pytest.mark.skipif(not shutil.which("procmail"), reason="needs procmail")
def test_the_manuals_procmail_recipe(tmp_path, store):
    (recipe,) = re.findall(
        r"```procmail\n(.*?)```", (ROOT / "docs" / "mail.md").read_text("utf-8"), re.DOTALL
    )
    command = f"{Path(sys.executable).with_name('tallybayes')} mail filter --store {store}"
    rules = f"SHELL=/bin/sh\nMAILDIR={tmp_path}/Maildir\nDEFAULT=$MAILDIR/\n{recipe}"
    Path("rules").write_text(re.sub(r"\S*tallybayes mail filter", command, rules))
    inbox = mailbox.Maildir("Maildir")

    def deliver(data):
        return spawn(
            "procmail", "-m", tmp_path / "rules", input=data, text=False, check=False
        ).returncode

    assert [deliver(ham(900)), deliver(spam(900))] == [0, 0]
    assert [mail["X-Tallybayes"][:4] for mail in (*inbox, *inbox.get_folder("Junk"))] == [
        "ham;",
        "spam",
    ]
    store.write_bytes(b"damaged" * 1000)
    assert deliver(ham(901)) == 75
    assert len(inbox) == 1


# A learner that commits often, so that a test can catch it between and within transactions.
LEARNER = (
    sys.executable,
    "-c",
    (
        "from tallybayes.mail import ledger; ledger._KEYS_AT_ONCE = 20_000; "
        "from tallybayes.cli.start import run; run()"
    ),
    "mail",
    "learn",
)


def test_after_kill_9_whole_messages_are_learned_and_a_rerun_completes_it(store):
    box = big_mbox("box", 6000)
    with MailFilter(store) as mail:
        for pause in (0, 0.007, 0.02):
            before = mail.totals.spam
            learner = subprocess.Popen([*LEARNER, *STORE, "--spam", box], stderr=subprocess.PIPE)
            while mail.totals.spam == before and learner.poll() is None:
                time.sleep(0.002)
            time.sleep(pause)
            learner.kill()
            learner.communicate(timeout=30)  # the pipe closes only when its workers have gone too
            assert learner.returncode == -signal.SIGKILL
            assert before < mail.totals.spam < 6050
    assert_whole(store)
    invoke("mail", "learn", *STORE, "--spam", box, "--jobs", 1)
    invoke("mail", "learn", "--store", trained(Path("calm.db")), "--spam", box, "--jobs", 1)
    assert contents(store) == contents(Path("calm.db"))


def test_learners_at_once_on_a_new_store_lose_nothing_and_count_nothing_twice(tmp_path):
    boxes = [big_mbox(f"box{seed}", 300, seed) for seed in range(4)]
    learners = [
        subprocess.Popen([*LEARNER, "--store", "new.db", "--spam", box, "--spam", boxes[0]])
        for box in boxes
    ]
    assert [learner.wait(120) for learner in learners] == [0] * 4
    assert stats("--store", "new.db")["spam"] == 1200
    assert_whole(tmp_path / "new.db")


def test_a_full_disk_leaves_the_store_whole_and_a_rerun_completes_it(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if spawn("sh", "-c", f"mount -t tmpfs -o size=3m tmpfs {disk}", check=False).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        learn = (*LEARNER, "--store", disk / "mail.db", "--spam", big_mbox("box", 4000))
        done = spawn(*learn, check=False)
        assert done.returncode == 1
        assert done.stderr.splitlines()[-1] == f"Error: {disk}/mail.db: database or disk is full"
        filtered = pipe(ham(0), "--store", disk / "mail.db")
        assert filtered.stdout.endswith(ham(0))
        spawn("mount", "-o", "remount,size=100m", disk)
        assert 0 < stats("--store", disk / "mail.db")["spam"] < 4000
        assert_whole(disk / "mail.db")
        spawn(*learn)
        assert stats("--store", disk / "mail.db")["spam"] == 4000
    finally:
        spawn("umount", "--lazy", disk)
