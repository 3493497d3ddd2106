"""Tables in plain text."""

from collections.abc import Iterator, Sequence

from tallybayes.core.words import printable


def aligned(rows: Sequence[Sequence[object]], align: str) -> Iterator[str]:
    """A line for each row. ``align`` has a ``<`` or ``>`` for each column, and its last repeats."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    sides = align.ljust(len(widths), align[-1])
    for row in cells:
        padded = (
            f"{cell:{side}{width - cell_len(cell) + len(cell)}}"
            for cell, side, width in zip(row, sides, widths, strict=False)
        )
        yield "  ".join(padded).rstrip()
