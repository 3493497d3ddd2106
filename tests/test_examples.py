import re
import sys

from benchmarks import corpora
from tests.support import ROOT, needs_corpora, spawn

SPAM_FILTER = ROOT / "examples" / "spam_filter"


def test_the_spam_filters_own_tests_pass():
    assert "Ran 9 tests" in spawn(sys.executable, "-m", "unittest", cwd=SPAM_FILTER).stderr


@needs_corpora
def test_the_spam_filter_prints_on_real_mail_what_its_page_says(tmp_path):
    (split,) = (split for split in corpora.mail_splits(tmp_path) if split.name == "small")
    folders = []
    for paths in (part[label] for part in (split.train, split.test) for label in ("spam", "ham")):
        (folder := tmp_path / str(len(folders))).mkdir()
        folders.append(folder)
        for path in paths:
            path.rename(folder / path.name)
    output = spawn(sys.executable, SPAM_FILTER / "email_classifier.py", *folders).stdout.strip()
    assert re.fullmatch(r"Accuracy: \d+/570 = .*", output)
    assert output in (SPAM_FILTER / "README.md").read_text("utf-8")
