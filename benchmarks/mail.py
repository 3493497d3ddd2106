"""The spam filter beside bogofilter."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.corpora import MailSplit, mail_splits
from benchmarks.measuring import duration, in_turns, peak_megabytes, print_table, run
from benchmarks.peers import Bogofilter
from tallybayes.evaluation.filtering import FilterEvaluation, FilterFigures, one_minus_auc
from tallybayes.mail import MailFilter

_MAIL = (Path(sys.executable).with_name("tallybayes"), "mail")
_ROUNDS = 5
_SAMPLE_STEP = 400


def measure(split: MailSplit, folder: Path) -> FilterFigures:
    evaluation = FilterEvaluation()
    with MailFilter(folder / f"{split.corpus}-{split.name}.db") as mail:
        for label, paths in split.train.items():
            mail.learn_many(map(Path.read_bytes, paths), label)
        for label, paths in split.test.items():
            for result in mail.classify_many(map(Path.read_bytes, paths)):
                evaluation.add(label, result)
    return evaluation.figures()


def _accuracy(splits: Sequence[MailSplit], folder: Path) -> Iterator[Sequence[str]]:
    peer = Bogofilter(folder)
    for split in splits:
        ours = measure(split, folder)
        peer.learn(split.train)
        ham, spam = (peer.classify(split.test[label]) for label in ("ham", "spam"))
        area = one_minus_auc(*(np.array([score for _, score in rows]) for rows in (ham, spam)))
        lost, caught = (sum(verdict == "S" for verdict, _ in rows) for rows in (ham, spam))
        yield (
            f"{split.corpus}, {split.name}",
            f"{ours.ham:,} / {ours.spam:,}",
            f"{100 * ours.one_minus_auc:.4f} ({100 * area:.4f})",
            f"{ours.ham_lost} ({lost})",
            f"{ours.spam_missed} ({len(spam) - caught})",
        )


def _mailbox(splits: Sequence[MailSplit], folder: Path, copies: int) -> dict[str, list[Path]]:
    """Every message of these splits, in a folder for each label. A last line tells copies apart."""
    mailbox: dict[str, list[Path]] = {"ham": [], "spam": []}
    for label, paths in mailbox.items():
        (folder / label).mkdir(parents=True)
        for original in sorted(
            {path for split in splits for path in split.train[label] + split.test[label]}
        ):
            for copy in range(copies):
                paths.append(folder / label / str(len(paths)))
                paths[-1].write_bytes(original.read_bytes() + b"\n" + b"copy\n" * copy)
    return mailbox


def _speed(name: str, mailbox: dict[str, list[Path]], folder: Path) -> Iterator[Sequence[str]]:
    peer, store, paths = Bogofilter(folder), folder / "mail.db", mailbox["ham"] + mailbox["spam"]
    learning = (
        *_MAIL,
        "learn",
        "--store",
        store,
        "--ham",
        folder / "ham",
        "--spam",
        folder / "spam",
    )
    classifying = (*_MAIL, "classify", "--store", store, folder / "ham", folder / "spam")

    def learn() -> None:
        store.unlink(missing_ok=True)
        run(*learning)

    def row(job: str, against: str, ours: float, theirs: float) -> Sequence[str]:
        return job, against, duration(ours), duration(theirs), f"{theirs / ours:.1f}×"

    jobs = {
        "Learn": (learn, partial(peer.learn, mailbox)),
        "Classify": (partial(run, *classifying), partial(peer.classify, paths)),
    }
    for job, pair in jobs.items():
        yield row(
            f"{job} {len(paths):,}, {name}", "`bogofilter -b`", *in_turns(*pair, rounds=_ROUNDS)
        )
    times = [
        in_turns(
            partial(run, *_MAIL, "filter", "--store", store, stdin=path.read_bytes()),
            partial(run, sys.executable, "-c", "import numpy"),
            partial(peer.classify, [path]),
            rounds=3,
        )
        for path in paths[::_SAMPLE_STEP]
    ]
    ours, numpy, bogofilter = np.median(times, axis=0)
    yield row("`mail filter`, the median message", "importing NumPy", ours, numpy)
    yield row("The same", "`bogofilter`", ours, bogofilter)
    theirs = sum(file.stat().st_size for file in (folder / "bogofilter").iterdir())
    yield (
        "The store's size",
        "`bogofilter`",
        f"{store.stat().st_size / 1e6:.0f} MB",
        f"{theirs / 1e6:.0f} MB",
        "",
    )
    store.unlink()
    yield "Peak memory of learning", "", f"{peak_megabytes(*learning):.0f} MB", "", ""


def report() -> None:
    if not shutil.which("bogofilter"):
        print("Mail is left out: the bogofilter command is not installed.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as name:
        splits = mail_splits(folder := Path(name))
        header = ("Split", "Ham / spam", "1-AUC, per cent", "Ham lost", "Spam missed")
        print_table("Accuracy (and bogofilter's)", header, _accuracy(splits, folder))
        english = [split for split in splits if split.corpus == "spamassassin"]
        rows = (
            row
            for name, chosen, copies in (
                ("English", english, 2),
                ("English and Chinese", splits, 1),
            )
            for row in _speed(name, _mailbox(chosen, folder / name, copies), folder / name)
        )
        print_table("Whole commands", ("Job", "Peer", "tallybayes", "Peer's", "Ratio"), rows)
