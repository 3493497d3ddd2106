"""The settings that only textbook models have."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_NGRAMS
from tallybayes.core.parameters import amount, choice, flag, whole_number
from tallybayes.tokens.ngrams import ALL, DISTINCT, WITH_CONTEXTS, Ngrams

TEXTBOOK_MODELS = ("multinomial", "bernoulli", "complement", "log1p")
SMOOTHERS = ("lidstone", "good-turing", "interpolated", "katz")
UNKNOWN = ("skip", "smooth")

_CHAINS = ("interpolated", "katz")


class Textbook(NamedTuple):
    model: str
    ngrams: int = 1
    binary: bool = False
    smoothing: str = "lidstone"
    alpha: float = 1.0
    unknown: str = "skip"
    vocabulary_size: int | None = None

    @classmethod
    def checked(cls, model: str, parameters: Mapping[str, Any]) -> "Textbook | None":
        """``None`` for the default method. A parameter that would have no effect is an error."""
        given = {name: value for name, value in parameters.items() if value is not None}
        if model not in TEXTBOOK_MODELS:
            if given:
                raise Error(
                    f"{next(iter(given))} is for the textbook models, not for model={model!r}"
                )
            return None
        _, ngrams, binary, smoothing, alpha, unknown, size = cls(model, **given)
        checked = cls(
            model,
            whole_number("ngrams", ngrams, MAX_NGRAMS),
            flag("binary", binary) or model == "bernoulli",
            choice("smoothing", smoothing, SMOOTHERS),
            amount("alpha", alpha),
            choice("unknown", unknown, UNKNOWN),
            None if size is None else whole_number("vocabulary_size", size),
        )
        checked._check_combination()
        return checked

    def _check_combination(self) -> None:
        if self.smoothing != "lidstone":
            if self.model != "multinomial":
                raise Error(f"smoothing={self.smoothing!r} is for model='multinomial'")
            if self.alpha != 1 or self.vocabulary_size:
                raise Error("alpha and vocabulary_size are for smoothing='lidstone'")
        if self.vocabulary_size and self.model not in ("multinomial", "complement"):
            raise Error("vocabulary_size is for the multinomial and complement models")
        if self.binary and self.has_contexts:
            raise Error(f"binary cannot be set for a chain of words, as {self.smoothing!r} makes")

    def parameters(self) -> dict[str, Any]:
        """The reverse of `checked`, with ``None`` for each default."""
        usual = Textbook(self.model, binary=self.model == "bernoulli")
        pairs = zip(self._fields[1:], self[1:], usual[1:], strict=True)
        return {name: None if value == default else value for name, value, default in pairs}

    @property
    def is_chain(self) -> bool:
        return self.smoothing in _CHAINS

    @property
    def has_contexts(self) -> bool:
        return self.is_chain and self.ngrams > 1

    @property
    def counted_features(self) -> Ngrams:
        return Ngrams(self.ngrams, DISTINCT if self.binary else ALL)

    @property
    def scored_features(self) -> Ngrams:
        return Ngrams(self.ngrams, WITH_CONTEXTS) if self.has_contexts else self.counted_features
