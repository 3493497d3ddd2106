"""Reading files with a text on each line: by itself, after its label, or as fastText has it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, repeat
from typing import NamedTuple

from tallybayes.sources.batch import ROW_CHARACTERS, Batch
from tallybayes.sources.decoding import blocks_of
from tallybayes.sources.source import Source

MARK = "__label__"

_MARKED = re.compile(rf"(?:^|\s){MARK}(\S+)")


def _numbered_lines(
    source: Source, encoding: str, size: int, *, keep_blank: bool = False
) -> Iterator[tuple[Sequence[int], list[str]]]:
    """Lines without their ends, a batch at a time."""
    done, step = 0, max(1, size // ROW_CHARACTERS)
    for block in blocks_of(source, encoding, size):
        every = block.splitlines()  # unlike a string's, this knows only the three usual ends
        for start in range(0, len(every), step):
            lines = list(map(bytes.decode, every[start : start + step]))
            numbers: Sequence[int] = range(done + 1, (done := done + len(lines)) + 1)
            if not keep_blank and (not all(lines) or any(map(str.isspace, lines))):
                is_filled = list(map(str.strip, lines))
                numbers, lines = (
                    list(compress(numbers, is_filled)),
                    list(compress(lines, is_filled)),
                )
            if lines:
                yield numbers, lines


class PlainLines(NamedTuple):
    encoding: str
    form: str  # "lines", "words" or "fasttext"
    skipped: int = 0  # a header's lines
    has_header: bool = True  # the names need no guessing

    @property
    def names(self) -> list[str]:
        return ["text"] if self.form == "lines" else ["label", "text"]

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        # Each line to predict gets its line of output, so that the two can be laid side by side.
        keep_blank = self.form == "lines"
        for numbers, lines in _numbered_lines(source, self.encoding, size, keep_blank=keep_blank):
            if numbers[0] <= self.skipped:
                first = sum(number <= self.skipped for number in numbers)
                numbers, lines = numbers[first:], lines[first:]
            batch = Batch(source.name, self.names, [lines], numbers, "line", source.fraction_read())
            if self.form != "lines":
                split = _split_words if self.form == "words" else _split_marked
                batch = batch._replace(columns=split(batch, lines))
            yield batch


def _split_words(_: Batch, lines: list[str]) -> list[list[str]]:
    # One flat list, since a list kept for each line would keep the garbage collector busy.
    parts = list(chain.from_iterable(map(str.split, lines, repeat(None), repeat(1))))
    if len(parts) < 2 * len(lines):
        parts = [part for line in lines for part in (*line.split(None, 1), "")[:2]]
    return [list(map(str.removesuffix, parts[::2], repeat(","))), parts[1::2]]


def _split_marked(batch: Batch, lines: list[str]) -> list[list[str]]:
    """The label is nearly always first, but fastText takes it anywhere."""
    words, texts = _split_words(batch, lines)
    marked = {word: word.removeprefix(MARK) for word in set(words) if word.startswith(MARK)}
    labels = list(map(marked.get, words, repeat("")))
    if all(labels) and MARK not in "".join(texts):
        return [labels, texts]
    for row, line in enumerate(lines):
        if len(found := set(_MARKED.findall(line))) > 1:
            raise batch.error(row, f"there are {len(found)} labels; a row has one")
        labels[row], texts[row] = "".join(found).removesuffix(","), _MARKED.sub("", line).lstrip()
    return [labels, texts]
