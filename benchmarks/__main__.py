"""``python -m benchmarks [REPORT]...``, by default all the reports."""

import sys

from benchmarks import (
    accuracy,
    corpora,
    crossval,
    drop_ins,
    formats,
    jobs,
    mail,
    scale,
    serving,
    spamd,
    speed,
    tables,
    textbook,
)

REPORTS = {
    "accuracy": accuracy.report,
    "speed": speed.report,
    "crossval": crossval.report,
    "textbook": textbook.report,
    "formats": formats.report,
    "http": serving.report,
    "scale": scale.report,
    "shrinking": scale.shrinking_report,
    "jobs": jobs.report,
    "mail": mail.report,
    "spamd": spamd.report,
    "drop-ins": drop_ins.report,
    "tables": tables.report,
    "table-scale": tables.scale_report,
}
WITHOUT_CORPORA = {"drop-ins", "tables", "table-scale"}

chosen = sys.argv[1:] or list(REPORTS)
if unknown := set(chosen) - REPORTS.keys():
    sys.exit(f"There is no report {unknown.pop()!r}, only {', '.join(REPORTS)}.")
if not corpora.names() and set(chosen) - WITHOUT_CORPORA:
    sys.exit(f"There are no corpora in {corpora.DATA}. Set TALLYBAYES_DATA to their folder.")
for name in chosen:
    REPORTS[name]()
