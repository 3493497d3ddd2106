"""The settings that a text model is trained with, frozen before anything is counted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tallybayes.core.errors import Error
from tallybayes.core.limits import FEATURE_BUDGET
from tallybayes.core.parameters import choice, flag, whole_number
from tallybayes.core.priors import Prior, read_prior
from tallybayes.text.textbook.spec import TEXTBOOK_MODELS, Textbook
from tallybayes.tokens.features import Features
from tallybayes.tokens.tokenizer import DEFAULT_FEATURES, FeatureKind, Tokenizer

MODELS = ("auto", *TEXTBOOK_MODELS)


@dataclass(frozen=True)
class TextSpec:
    model: str
    refine: bool
    calibrate: bool | None
    tokenizer: Tokenizer
    class_prior: Prior | None
    min_count: int
    textbook: Textbook | None
    max_features: int | None = None

    @classmethod
    def checked(
        cls,
        *,
        model: Any = "auto",
        refine: Any = False,
        calibrate: Any = None,
        tokenizer: Any = "auto",
        min_length: Any = 1,
        stop_words: Any = None,
        class_prior: Any = None,
        min_count: Any = 1,
        max_features: Any = None,
        **textbook: Any,
    ) -> "TextSpec":
        """Build one from parameters as a user gave them."""
        choice("model", model, MODELS)
        if model != "auto" and refine:
            raise Error(f"refine is for model='auto', not {model!r}")
        if refine and max_features is not None:
            raise Error("max_features cannot be used with refine: shrink the finished model")
        return cls(
            model,
            flag("refine", refine),
            None if calibrate is None else flag("calibrate", calibrate),
            Tokenizer.checked(tokenizer, min_length, stop_words),
            None if class_prior is None else read_prior(class_prior),
            whole_number("min_count", min_count),
            Textbook.checked(model, textbook),
            None if max_features is None else whole_number("max_features", max_features),
        )

    def parameters(self) -> Mapping[str, Any]:
        """The reverse of `checked`."""
        return {
            "model": self.model,
            "refine": self.refine,
            "calibrate": self.calibrate,
            "tokenizer": self.tokenizer.name,
            "min_length": self.tokenizer.min_length,
            "stop_words": list(self.tokenizer.stop_words) or None,
            "class_prior": self.class_prior,
            "min_count": self.min_count,
            **({"max_features": self.max_features} if self.max_features else {}),
            **(self.textbook.parameters() if self.textbook else {}),
        }

    @property
    def budget(self) -> int:
        return self.max_features or FEATURE_BUDGET

    @cached_property
    def counted_features(self) -> FeatureKind:
        return self.textbook.counted_features if self.textbook else DEFAULT_FEATURES

    @cached_property
    def scored_features(self) -> FeatureKind:
        return self.textbook.scored_features if self.textbook else DEFAULT_FEATURES

    def features(self, texts: Sequence[str]) -> Features:
        """What the scorer reads."""
        return self.tokenizer.features(texts, self.scored_features)

    @property
    def counts_once(self) -> bool:
        """Whether a document is the set of its features."""
        return not self.textbook or self.textbook.binary

    @property
    def needs_support(self) -> bool:
        """The default method's cells are weighted, and do not tell how often a feature occurs."""
        return self.min_count > 1 and not self.textbook

    @property
    def counting(self) -> tuple[Any, ...]:
        """What the counts depend on. All else applies when the scorer is derived."""
        return self.model, self.refine, self.tokenizer, self.counted_features, self.needs_support

    @property
    def is_calibrated(self) -> bool:
        return not self.textbook if self.calibrate is None else self.calibrate

    @property
    def usual_slopes(self) -> tuple[float, ...]:
        """What calibration finds on most corpora: for the margin if refined, and for the score."""
        return (1.0,) if self.textbook else (2.0, 2.0) if self.refine else (4.4,)

    def check_same(self, other: "TextSpec") -> None:
        """Counts can be pooled only under the same settings. Calibration and budget aside."""
        theirs = other.parameters()
        for name, value in self.parameters().items():
            if name not in ("calibrate", "max_features") and value != theirs.get(name):
                shown = "" if name == "stop_words" else f" ({value!r} and {theirs[name]!r})"
                raise Error(f"the models differ in {name}{shown}")
