"""``python -m benchmarks [accuracy] [speed] [mail]``."""

import sys

from benchmarks import accuracy, corpora, mail, speed

REPORTS = {"accuracy": accuracy.report, "speed": speed.report, "mail": mail.report}

if not corpora.names():
    sys.exit(f"There are no corpora in {corpora.DATA}. Set TALLYBAYES_DATA to their folder.")
if unknown := set(sys.argv[1:]) - REPORTS.keys():
    sys.exit(f"There is no report {unknown.pop()!r}, only {', '.join(REPORTS)}.")
for name in sys.argv[1:] or REPORTS:
    REPORTS[name]()
