"""Each class's figures and strongest features."""

from tallybayes import models
from tallybayes.core.labels import Label
from tallybayes.core.words import counted
from tallybayes.evaluation.metrics import ClassFigures, Figures
from tallybayes.evaluation.report.parts import name, section, table

_HEADINGS = ("Class", "Rows", "Precision", "Recall", "F1", "Strongest features")
_NOTATION = "&lt;s&gt; and &lt;/s&gt; are the start and end of a text, and * is any ending."
_FEATURES = 8
_SHOWN_AT_FIRST = 20
# Finding a class's features reads the whole model.
_MOST_LISTED = 1_000


def classes_section(figures: Figures, model: models.Model) -> str:
    labels = list(figures.per_class)
    note = "Precision is how often a prediction is right; recall is how much of a class is found."
    if len(labels) > _SHOWN_AT_FIRST:
        labels.sort(
            key=lambda label: (figures.per_class[label].f1, -figures.per_class[label].support)
        )
        note += " The weakest classes come first."
    if len(labels) > _MOST_LISTED:
        note += f" These are {_MOST_LISTED:,} of {len(labels):,}; <code>--json</code> gives all."
        del labels[_MOST_LISTED:]
    known = sorted(set(labels) & set(model.classes))
    features = {
        label: " ".join(name(term.feature) for term in terms)
        for label, terms in zip(known, models.top_features(model, known, _FEATURES), strict=True)
    }
    rows = [_row(label, figures.per_class[label], features.get(label)) for label in labels]
    body = table("classes", _HEADINGS, rows[:_SHOWN_AT_FIRST])
    if rest := rows[_SHOWN_AT_FIRST:]:
        body += (
            f"<details><summary>{counted(len(rest), 'more class')}</summary>"
            f"{table('classes', _HEADINGS, rest)}</details>"
        )
    if model.KIND == "text":
        body += f'<p class="note">{_NOTATION}</p>'
    return section("classes", "Classes", note, body)


def _row(label: Label, figures: ClassFigures, features: str | None) -> tuple[str, ...]:
    precision, recall, f1, support = figures
    return (
        name(label),
        f"{support:,}",
        f"{precision:.1%}",
        f"{recall:.1%}",
        f'<span class="bar" style="background-size:{f1:.0%} 3px">{f1:.1%}</span>',
        '<span class="note">The model lacks this class.</span>' if features is None else features,
    )
