"""The parameters of a table model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from tallybayes.core.errors import Error
from tallybayes.core.parameters import amount, choice, count
from tallybayes.core.priors import Prior, read_prior
from tallybayes.tables.data.kinds import KINDS

MODELS = ("auto", "naive", "aode", "tan", "kdb")
NUMERIC = ("gaussian", "kernel", "bins")

_NAIVE_DEFAULTS = {"numeric": "gaussian", "ddof": 1, "alpha": 1.0, "prior_alpha": 0.0}


@dataclass(frozen=True)
class Settings:
    model: str
    columns: dict[str | int, str] | None  # kinds that the user chose, by name or by place
    class_prior: Prior | None
    numeric: str | None = None
    ddof: int | None = None
    alpha: float | None = None
    prior_alpha: float | None = None

    @classmethod
    def checked(
        cls, *, model: Any = "auto", columns: Any = None, class_prior: Any = None, **naive: Any
    ) -> "Settings":
        """Build them from parameters as a user gave them."""
        common = (
            choice("model", model, MODELS),
            None if columns is None else _read_columns(columns),
            None if class_prior is None else read_prior(class_prior),
        )
        given = {name: value for name, value in naive.items() if value is not None}
        if model != "naive":
            if given:
                raise Error(f"{next(iter(given))} is for model='naive', not {model!r}")
            return cls(*common)
        values = _NAIVE_DEFAULTS | given
        return cls(
            *common,
            choice("numeric", values["numeric"], NUMERIC),
            count("ddof", values["ddof"]),
            amount("alpha", values["alpha"]),
            amount("prior_alpha", values["prior_alpha"]),
        )

    def parameters(self) -> dict[str, Any]:
        """The reverse of `checked`."""
        return asdict(self)

    @property
    def is_blend(self) -> bool:
        return self.model == "auto"

    @property
    def is_naive(self) -> bool:
        return self.model == "naive"

    @property
    def counting(self) -> tuple[Any, ...]:
        """What the counts depend on. All else applies when the scorer is derived."""
        return self.model, self.columns, self.numeric


def _read_columns(columns: Any) -> dict[str | int, str]:
    if not isinstance(columns, Mapping):
        raise Error("columns must map names to kinds, as in {'zip': 'category'}")
    return {
        int(key) if isinstance(key, Integral) else str(key): choice(f"column {key!r}", kind, KINDS)
        for key, kind in columns.items()
    }
