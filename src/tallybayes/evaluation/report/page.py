"""The page as a whole."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from tallybayes import __version__
from tallybayes.core.display.markup import BLUE, ORANGE, escaped, highlighted
from tallybayes.core.words import counted, first_few
from tallybayes.evaluation.findings import Findings, Mistake
from tallybayes.evaluation.headline import MEASURES, Spread, majority_baseline
from tallybayes.evaluation.metrics import Figures
from tallybayes.evaluation.report.classes import classes_section
from tallybayes.evaluation.report.confidence import coverage_section, reliability_section
from tallybayes.evaluation.report.confusion import confusion_section
from tallybayes.evaluation.report.parts import name, section
from tallybayes.files import PathLike, replacing
from tallybayes.models import Model

_FILES_NAMED = 3
_LONGEST_MISTAKE = 500
# Should any markup ever slip through, the browser still runs and fetches nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Report(NamedTuple):
    data: Sequence[str]
    method: str  # the model's file, or how models were made
    model: Model
    figures: Figures
    findings: Findings
    spreads: dict[str, Spread] | None = None

    def write(self, path: PathLike) -> None:
        page = self._page().encode()
        with replacing(path) as file:
            file.write(page)

    def _page(self) -> str:
        figures, title = self.figures, escaped(_title(self.data))
        facts = (
            escaped(Path(self.method).name),
            f"{self.model.KIND} model ({escaped(self.model.parameters()['model'])})",
            f"{figures.correct:,} of {counted(figures.rows, 'row')} right",
            counted(len(figures.per_class), "class"),
        )
        style = files(__package__).joinpath("style.css").read_text("utf-8")
        return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: tallybayes report</title>
<style>:root {{ --blue: {BLUE}; --orange: {ORANGE}; }}
{style}</style>
</head>
<body>
<header><h1>{title}</h1><p class="note">{" · ".join(facts)}</p></header>
<main>
{self._headline()}
<div class="pair">{reliability_section(self.findings)}{coverage_section(self.findings)}</div>
{confusion_section(figures)}
{classes_section(figures, self.model)}
{_mistakes_section(self.findings.mistakes)}
</main>
<footer class="note">Made by tallybayes {__version__}. It quotes rows of the data.</footer>
</body>
</html>
"""

    def _headline(self) -> str:
        label, baseline = majority_baseline(self.figures)
        cards = []
        for field, measure in MEASURES.items():
            notes = [
                f"Baseline {measure.show(baseline[field])}" if field in baseline else "0% is ideal"
            ]
            if self.spreads:
                notes.insert(0, f"<small>{measure.show_spread(self.spreads[field])}</small>")
            cards.append(
                f'<div id="{field}"><h2>{measure.name}</h2>'
                f"<strong>{measure.show(getattr(self.figures, field))}</strong>"
                f'<p class="note">{"<br>".join(notes)}</p></div>'
            )
        return (
            f'<div class="cards">{"".join(cards)}</div><p class="note">The baseline always answers '
            f"<b>{name(label)}</b>, the commonest label, with the labels’ shares as probabilities. "
            "For log loss and calibration error, lower is better.</p>"
        )


def _title(paths: Sequence[str]) -> str:
    """Without folders, since the page may be passed on."""
    names = ["Standard input" if path == "-" else Path(path).name or path for path in paths]
    return first_few(names, _FILES_NAMED)


def _mistakes_section(mistakes: Sequence[Mistake]) -> str:
    articles = "".join(
        f"<article><h3>Labelled <b>{name(true)}</b>, predicted <b>{name(explanation.label)}</b> "
        f"at {explanation.probability:.2%}</h3>{highlighted(explanation, _LONGEST_MISTAKE)}"
        "</article>"
        for true, explanation in mistakes
    )
    note = (
        "Deeper colour is stronger evidence, for the prediction or for the next likeliest class. "
        "Look here for wrong labels, too."
        if mistakes
        else "There are no mistakes."
    )
    return section(
        "mistakes", "Most confident mistakes", note, f'<div class="pair">{articles}</div>'
    )
