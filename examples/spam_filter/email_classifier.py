"""A textbook spam filter, as a thin class over tallybayes.

Usage: python email_classifier.py TRAIN_SPAM TRAIN_HAM TEST_SPAM TEST_HAM
"""

import email
import math
import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import tallybayes as tb


class EmailClassifier:
    """``training[label][word]`` counts the mails with a word, and ``total_count`` sums those."""

    def __init__(self, spam_dir: str | Path, ham_dir: str | Path) -> None:
        self.folders = {"ham": ham_dir, "spam": spam_dir}
        self.training: dict[str, Counter[str]] = {}
        self.total_count: dict[str, int] = {}
        # Every word, known or not, gets (count + 1) / (total + 1).
        self._model = tb.TextClassifier(
            "multinomial", tokenizer="whitespace", vocabulary_size=1, unknown="smooth"
        )

    @staticmethod
    def get_files_from_dir(folder: str | Path) -> list[str]:
        return sorted(str(path) for path in Path(folder).iterdir() if path.is_file())

    @staticmethod
    def get_words_from_file(file: str | Path) -> set[str]:
        """The words of the subject and the text. A file may be a bare body."""
        message = email.message_from_bytes(Path(file).read_bytes())
        parts = (part for part in message.walk() if part.get_content_maintype() == "text")
        bodies = (part.get_payload(decode=True).decode(errors="replace") for part in parts)
        texts = [str(message.get("Subject", "")), *bodies]
        return set(re.findall(r"\w+", " ".join(texts).lower()))

    def train(self) -> None:
        mails = [
            (self.get_words_from_file(file), label)
            for label, folder in self.folders.items()
            for file in self.get_files_from_dir(folder)
        ]
        self._model.fit([" ".join(words) for words, _ in mails], [label for _, label in mails])
        self.training = {label: Counter() for label in self.folders}
        for words, label in mails:
            self.training[label].update(words)
        self.total_count = {label: counts.total() for label, counts in self.training.items()}

    def score(self, file: str | Path) -> dict[str, float]:
        """Each label's joint probability, to 7 places."""
        return _rounded(self._log_scores(file))

    @staticmethod
    def judge(scores: Mapping[str, float]) -> dict[str, float]:
        """The winner and its score. Losing ham is the worse mistake, so ham wins a tie."""
        winner = "spam" if scores["spam"] > scores["ham"] else "ham"
        return {winner: scores[winner]}

    def classify(self, file: str | Path) -> dict[str, float]:
        """Like `judge`, but on logarithms, since the scores of real mail all round to 0."""
        return _rounded(self.judge(self._log_scores(file)))

    def _log_scores(self, file: str | Path) -> dict[str, float]:
        (scores,) = self._model.predict_joint_log_proba(
            [" ".join(sorted(self.get_words_from_file(file)))]
        )
        return dict(zip(self._model.classes_, scores.tolist(), strict=True))


def _rounded(log_scores: Mapping[str, float]) -> dict[str, float]:
    return {label: round(math.exp(score), 7) for label, score in log_scores.items()}


def main(train_spam: str, train_ham: str, test_spam: str, test_ham: str) -> None:
    classifier = EmailClassifier(train_spam, train_ham)
    classifier.train()
    right = [
        label in classifier.classify(file)
        for label, folder in {"spam": test_spam, "ham": test_ham}.items()
        for file in classifier.get_files_from_dir(folder)
    ]
    print(f"Accuracy: {sum(right)}/{len(right)} = {sum(right) / len(right):.2%}")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
