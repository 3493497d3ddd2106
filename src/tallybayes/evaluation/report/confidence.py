"""How far the probabilities can be trusted, and what abstaining gains."""

import math

from tallybayes.core.words import counted
from tallybayes.evaluation.findings import Findings
from tallybayes.evaluation.report.parts import section, table
from tallybayes.evaluation.report.plot import Plot

_THRESHOLDS = (0.6, 0.8, 0.9, 0.99)
# On fewer rows than this share, accuracy is mostly noise, and would set the scale.
_LEAST_COVERAGE = 0.02


def reliability_section(findings: Findings) -> str:
    plot, bins = Plot("Confidence", "Accuracy"), findings.reliability()
    most = max(rows for _, _, rows in bins)
    marks = [plot.line([(0, 0), (1, 1)], "ideal"), plot.line((each[:2] for each in bins), "faint")]
    for confidence, accuracy, rows in bins:
        tip = f"{counted(rows, 'row')}: {confidence:.1%} sure, {accuracy:.1%} right"
        marks.append(plot.dot(confidence, accuracy, 2 + 7 * math.sqrt(rows / most), tip))
    total = sum(rows for _, _, rows in bins)
    sure, right = (sum(each[at] * each[2] for each in bins) / total for at in (0, 1))
    summary = f"<p>On average the model is {sure:.1%} sure, and {right:.1%} right.</p>"
    note = "Below the diagonal, the model is too sure. Large dots hold many rows."
    return section("reliability", "Reliability", note, plot.draw(marks) + summary)


def coverage_section(findings: Findings) -> str:
    points = [point for point in findings.coverage() if point[0] >= _LEAST_COVERAGE]
    plot = Plot("Rows answered", "Accuracy on them").fitted_to(min(y for _, y in points))
    total, _ = findings.at_least(0)
    marks = [plot.line(points, "curve"), plot.dot(*points[-1], 3.5, "Every row")]
    answered, accuracies = ["Rows answered"], ["Accuracy"]
    for threshold in _THRESHOLDS:
        rows, right = findings.at_least(threshold)
        answered.append(f"{rows / total:.1%}")
        accuracies.append(f"{right / rows:.1%}" if rows else "–")
        if rows / total >= _LEAST_COVERAGE:
            marks.append(
                plot.dot(rows / total, right / rows, 3.5, f"At least {threshold:.0%} sure")
            )
    headings = ["<code>--min-confidence</code>", *map(str, _THRESHOLDS)]
    body = plot.draw(marks) + table("figures", headings, [answered, accuracies])
    note = "What the model gains by answering only where it is surest."
    return section("coverage", "Accuracy when abstaining", note, body)
