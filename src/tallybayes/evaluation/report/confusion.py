"""Which classes are taken for which."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from tallybayes.core.display.markup import escaped
from tallybayes.core.labels import Label
from tallybayes.core.words import counted, printable, shortened
from tallybayes.evaluation.metrics import Figures
from tallybayes.evaluation.report.parts import LONGEST_NAME, name, section, table

_MOST_IN_TABLE = 12
_MOST_IN_MAP = 80
_CHOSEN_FOR_MAP = 40
_MIX_UPS_LISTED = 10
_WIDEST_HEADINGS = 110  # in a terminal's cells, as is the next
_WIDEST_NAME = 34
_MAP_WIDTH, _LARGEST_CELL, _CELL_FOR_COUNTS, _NAME_CELL = 850, 28, 20, 6.4  # in pixels


def confusion_section(figures: Figures) -> str:
    labels = list(figures.per_class)
    note = "Each row is a true class and each column a prediction, shaded by its share of the row."
    if len(labels) <= _MOST_IN_TABLE:
        return section("confusion", "Confusion", note, _table(figures, labels))
    mix_ups = figures.mix_ups()
    if len(labels) > _MOST_IN_MAP:
        ranked = dict.fromkeys([*(label for cell in mix_ups for label in cell[:2]), *labels])
        note += f" These are the {_CHOSEN_FOR_MAP} most confused of {len(labels):,} classes."
        labels = list(ranked)[:_CHOSEN_FOR_MAP]
    body = _map(figures, labels)
    if listed := mix_ups[:_MIX_UPS_LISTED]:
        rows = (
            (
                name(true),
                name(guess),
                f"{count:,}",
                f"{count / figures.per_class[true].support:.0%}",
            )
            for true, guess, count in listed
        )
        body += "<h3>Commonest confusions</h3>"
        body += table("mix-ups", ("True", "Predicted", "Rows", "Of the class"), rows)
    return section("confusion", "Confusion", note, body)


def _shade(figures: Figures, true: Label, guess: Label) -> str:
    """Mistakes are mostly a small share of their row, so their scale is steeper."""
    share = figures.confusion[true, guess] / figures.per_class[true].support
    colour, depth = ("blue", share) if true == guess else ("orange", min(1, 3 * share) ** 0.6)
    return f"rgba(var(--{colour}),{0.06 + 0.64 * depth:.2f})"


def _table(figures: Figures, labels: Sequence[Label]) -> str:
    def cell(true: Label, guess: Label) -> str:
        if not (rows := figures.confusion[true, guess]):
            return '<span class="note">0</span>'
        return f'<span style="background:{_shade(figures, true, guess)}">{rows:,}</span>'

    headings = names = list(map(name, labels))
    if sum(cell_len(str(label)) + 3 for label in labels) > _WIDEST_HEADINGS:
        headings = [str(number) for number in range(1, len(labels) + 1)]
        names = [f"{text} ({number})" for text, number in zip(names, headings, strict=True)]
    rows = (
        (text, *(cell(true, guess) for guess in labels))
        for text, true in zip(names, labels, strict=True)
    )
    return table("matrix", ("True ╲ predicted", *headings), rows)


def _map(figures: Figures, labels: Sequence[Label]) -> str:
    step, names = min(_LARGEST_CELL, _MAP_WIDTH // len(labels)), list(map(_fitted, labels))
    side, margin = step * len(labels), round(_NAME_CELL * max(map(cell_len, names))) + 16
    marks, tips = [], [shortened(str(label), LONGEST_NAME) for label in labels]
    for row, (true, text) in enumerate(zip(labels, map(escaped, names), strict=True)):
        top, middle = row * step, (row + 0.5) * step
        marks += [
            f'<path class="grid" d="M0 {middle}H{side}M{middle} 0V{side}"/>',
            f'<text class="end" x="-5" y="{middle}">{text}</text>',
            f'<text class="start" transform="translate({middle} -5) rotate(-90)">{text}</text>',
        ]
        for column, guess in enumerate(labels):
            if rows := figures.confusion[true, guess]:
                tip = escaped(f"{tips[row]} → {tips[column]}: {counted(rows, 'row')}")
                marks.append(
                    f'<rect x="{column * step}" y="{top}" width="{step}" height="{step}" '
                    f'style="fill:{_shade(figures, true, guess)}"><title>{tip}</title></rect>'
                )
                if step >= _CELL_FOR_COUNTS and len(str(rows)) * _NAME_CELL < step:
                    marks.append(f'<text x="{(column + 0.5) * step}" y="{middle}">{rows}</text>')
    size = margin + side + 2
    return (
        f'<div class="scrolls"><svg class="map" width="{size}" height="{size}" role="img" '
        f'viewBox="{-margin} {-margin} {size} {size}" aria-label="Confusion matrix">'
        f"{''.join(marks)}</svg></div>"
    )


def _fitted(label: Label) -> str:
    """SVG does not wrap text, and a Chinese character is twice as wide as a letter."""
    text = printable(label)
    return text if cell_len(text) <= _WIDEST_NAME else set_cell_size(text, _WIDEST_NAME - 1) + "…"
