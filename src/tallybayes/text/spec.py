"""The settings that a text model is trained with, frozen before anything is counted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.core.errors import Error
from tallybayes.core.probabilities import Prior, read_prior
from tallybayes.tokens.tokenizer import Tokenizer

MODELS = ("auto",)


@dataclass(frozen=True)
class TextSpec:
    model: str
    refine: bool
    calibrate: bool | None
    tokenizer: Tokenizer
    class_prior: Prior | None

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
    ) -> "TextSpec":
        """Build one from parameters as a user gave them."""
        if model not in MODELS:
            raise Error(f"model must be one of {', '.join(MODELS)}, not {model!r}")
        return cls(
            model,
            _flag("refine", refine),
            None if calibrate is None else _flag("calibrate", calibrate),
            Tokenizer.checked(tokenizer, min_length, stop_words),
            None if class_prior is None else read_prior(class_prior),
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
        }

    @property
    def is_calibrated(self) -> bool:
        return self.calibrate is not False

    @property
    def usual_slopes(self) -> tuple[float, ...]:
        """What calibration finds on most corpora: for the margin if refined, and for the score."""
        return (2.0, 2.0) if self.refine else (4.4,)

    def check_same(self, other: "TextSpec") -> None:
        """Counts can be pooled only under the same settings. How to calibrate is not one."""
        theirs = other.parameters()
        for name, value in self.parameters().items():
            if name != "calibrate" and value != theirs[name]:
                shown = "" if name == "stop_words" else f" ({value!r} and {theirs[name]!r})"
                raise Error(f"the models differ in {name}{shown}")


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error(f"{name} must be True or False, not {value!r}")
    return bool(value)
