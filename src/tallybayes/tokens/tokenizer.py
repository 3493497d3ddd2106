"""A tokeniser's settings, and the way from strings to features under them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from tallybayes.core.errors import Error, needing
from tallybayes.core.parameters import choice, whole_number
from tallybayes.tokens import characters
from tallybayes.tokens.alignment import letter_spans
from tallybayes.tokens.features import DefaultFeatures, Features, Located, trace
from tallybayes.tokens.keys import chain
from tallybayes.tokens.ngrams import Ngrams
from tallybayes.tokens.packing import Packed, pack
from tallybayes.tokens.scanner import Rules

NAMES = ("auto", "whitespace", "jieba")

FeatureKind = DefaultFeatures | Ngrams
DEFAULT_FEATURES = DefaultFeatures()


@dataclass(frozen=True)
class Tokenizer:
    """How texts are cut into tokens, and which tokens are left out."""

    name: str = "auto"
    min_length: int = 1
    stop_words: tuple[str, ...] = ()

    @classmethod
    def checked(cls, name: Any, min_length: Any, stop_words: Any) -> "Tokenizer":
        """Build one from settings as a user gave them."""
        if isinstance(stop_words, str) or not isinstance(stop_words, Iterable | None):
            raise Error(f"stop_words must be a list of words, not {stop_words!r}")
        words = [] if stop_words is None else list(stop_words)
        if not all(isinstance(word, str) for word in words):
            raise Error("stop_words must hold only strings")
        return cls(
            choice("tokenizer", name, NAMES),
            whole_number("min_length", min_length),
            tuple(sorted(set(map(str, words)))),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the cached rules, whose table belongs to this process.
        return Tokenizer, (self.name, self.min_length, self.stop_words)

    @cached_property
    def rules(self) -> Rules:
        glue = characters.WORD if self.name == "auto" else characters.VISIBLE
        runs = [run for word in self.stop_words if (run := self._token_keys(word))]
        stop_keys = np.array(sorted(reduce(chain, run) for run in runs), np.uint64)
        return Rules(
            characters.TABLE,
            glue,
            characters.CODE,
            self.min_length,
            stop_keys,
            max(map(len, runs), default=0),
        )

    def pack(self, texts: Sequence[str]) -> Packed:
        return pack(_segment(texts) if self.name == "jieba" else texts)

    def features(self, texts: Sequence[str], kind: FeatureKind = DEFAULT_FEATURES) -> Features:
        return kind.extract(self.pack(texts), self.rules)

    def locate(self, text: str, kind: FeatureKind = DEFAULT_FEATURES) -> Located:
        """The terms of a text, with their places in it as it was written."""
        terms, starts, ends = kind.locate(self.pack([text]), self.rules)
        spans = np.array(letter_spans(text), np.int64).reshape(-1, 2)
        return Located(terms, spans[starts, 0], spans[ends - 1, 1])

    def _token_keys(self, word: str) -> list[int]:
        plain = replace(self, min_length=1, stop_words=())
        keys: list[int] = trace(plain.pack([word]), plain.rules)[0].keys.tolist()
        return keys


def _segment(texts: Sequence[str]) -> list[str]:
    with needing("jieba", "the jieba tokenizer"):
        import rjieba
    # It takes only valid Unicode, so a lone surrogate becomes a question mark.
    valid = (characters.normalise(text).encode(errors="replace").decode() for text in texts)
    return [" ".join(rjieba.cut(text)) for text in valid]
