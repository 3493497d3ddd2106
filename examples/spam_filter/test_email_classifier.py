"""The tests, in the order in which they are written. Each fails until its step is done."""

# ruff: noqa: PT009 (this example teaches unittest)
import tempfile
import unittest
from pathlib import Path

from email_classifier import EmailClassifier

MAIL = Path(__file__).with_name("mail")
NEW = MAIL / "new" / "1.eml"


def trained():
    classifier = EmailClassifier(MAIL / "spam", MAIL / "ham")
    classifier.train()
    return classifier


class Step1Reading(unittest.TestCase):
    def test_it_lists_the_files_of_a_folder(self):
        files = EmailClassifier.get_files_from_dir(MAIL / "ham")
        self.assertEqual([Path(file).name for file in files], ["1.eml", "2.eml"])

    def test_a_mail_is_the_set_of_its_words_in_lower_case(self):
        words = EmailClassifier.get_words_from_file(MAIL / "spam" / "1.eml")
        self.assertEqual(words, {"buy", "now", "this", "miracle", "diet", "book"})

    def test_a_mail_needs_no_headers(self):
        self.assertEqual(EmailClassifier.get_words_from_file(NEW), {"notin", "book", "please"})


class Step2Training(unittest.TestCase):
    def test_it_counts_the_mails_with_each_word(self):
        training = trained().training
        self.assertEqual([training["ham"][word] for word in ("book", "please", "buy")], [2, 2, 0])
        self.assertEqual([training["spam"][word] for word in ("book", "please", "buy")], [1, 0, 1])

    def test_it_counts_the_words_of_each_label(self):
        self.assertEqual(trained().total_count, {"ham": 11, "spam": 6})


class Step3Scoring(unittest.TestCase):
    def test_a_score_is_the_prior_times_each_words_smoothed_share(self):
        # 2/3 · 1/12 · 3/12 · 3/12, and 1/3 · 1/7 · 2/7 · 1/7
        self.assertEqual(trained().score(NEW), {"ham": 0.0034722, "spam": 0.0019436})


class Step4Deciding(unittest.TestCase):
    def test_the_higher_score_wins(self):
        self.assertEqual(EmailClassifier.judge({"ham": 0.1, "spam": 0.2}), {"spam": 0.2})
        self.assertEqual(trained().classify(NEW), {"ham": 0.0034722})

    def test_ham_wins_a_tie(self):
        self.assertEqual(EmailClassifier.judge({"ham": 0.1, "spam": 0.1}), {"ham": 0.1})

    def test_a_long_mail_is_no_tie_although_both_scores_round_to_zero(self):
        with tempfile.TemporaryDirectory() as folder:
            long_mail = Path(folder, "long.eml")
            long_mail.write_text("buy miracle diet " + " ".join(f"word{n}" for n in range(50)))
            self.assertEqual(trained().score(long_mail), {"ham": 0, "spam": 0})
            self.assertEqual(trained().classify(long_mail), {"spam": 0})
