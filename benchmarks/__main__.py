"""``python -m benchmarks [accuracy] [speed] [textbook] [mail] [drop-ins]``."""

import sys

from benchmarks import accuracy, corpora, drop_ins, mail, speed, textbook

REPORTS = {
    "accuracy": accuracy.report,
    "speed": speed.report,
    "textbook": textbook.report,
    "mail": mail.report,
    "drop-ins": drop_ins.report,
}

if not corpora.names() and sys.argv[1:] != ["drop-ins"]:
    sys.exit(f"There are no corpora in {corpora.DATA}. Set TALLYBAYES_DATA to their folder.")
if unknown := set(sys.argv[1:]) - REPORTS.keys():
    sys.exit(f"There is no report {unknown.pop()!r}, only {', '.join(REPORTS)}.")
for name in sys.argv[1:] or REPORTS:
    REPORTS[name]()
