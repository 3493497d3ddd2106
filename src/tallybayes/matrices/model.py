"""What the five models share: a frozen spec, a state that adds up, and a scorer derived from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Term
from tallybayes.core.labels import union
from tallybayes.core.threads import parallel_map
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.matrix import CHUNK_VALUES, Matrix, split
from tallybayes.matrices.scores import to_log_probabilities, to_probabilities
from tallybayes.matrices.spec import MatrixSpec

# Every chunk reads the scorer's whole table, so wide rows go in larger chunks.
_ROWS_ABREAST = 256
_MOST_VALUES = 16 * CHUNK_VALUES


class Additive(Protocol):
    """A named tuple of arrays: the classes' weights, and tables with a row for each class."""

    @property
    def weights(self) -> Array: ...
    def plus(self, other: Self) -> Self: ...
    def minus(self, other: Self) -> Self: ...
    def _asdict(self) -> dict[str, Any]: ...


State = TypeVar("State", bound=Additive)


class Schema(NamedTuple):
    """What a model's rows and labels look like."""

    classes: Array  # sorted, and of the type that the labels came in
    features: int
    names: tuple[str, ...] | None = None

    def name(self, feature: int) -> str:
        return f"x{feature}" if self.names is None else self.names[feature]


@dataclass(frozen=True, eq=False)
class MatrixModel(ABC, Generic[State]):
    """A model never changes: learning returns a new one."""

    KIND: ClassVar = "matrix"
    NAME: ClassVar[str]  # which of the five it is, as model files spell it

    spec: MatrixSpec
    schema: Schema
    state: State

    def __post_init__(self) -> None:
        self.spec.check_suits(len(self.schema.classes), self.schema.features)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without what is derived.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @classmethod
    def fit(cls, spec: MatrixSpec, schema: Schema, examples: Examples) -> Self:
        return cls(spec, schema, cls._count(spec, schema, examples))

    def learn(self, examples: Examples) -> Self:
        return replace(self, state=self.state.plus(self._count(self.spec, self.schema, examples)))

    def unlearn(self, examples: Examples) -> Self:
        return replace(self, state=self.state.minus(self._count(self.spec, self.schema, examples)))

    def merged_with(self, others: Sequence[Self]) -> Self:
        """The model of all their rows. They may know different classes."""
        for other in others:
            if other.spec != self.spec:
                raise Error("models with different parameters cannot be merged")
            if other.schema[1:] != self.schema[1:]:
                raise Error("models with different features cannot be merged")
        models = [self, *others]
        union(*(tuple(model.schema.classes.tolist()) for model in models))
        classes = np.unique(np.concatenate([model.schema.classes for model in models]))
        state = reduce(type(self.state).plus, (model._state_among(classes) for model in models))
        return replace(self, schema=self.schema._replace(classes=classes), state=state)

    def joint_log_probabilities(self, matrix: Matrix) -> Array:
        return self._fill(matrix, self._write_joint)

    def logits(self, matrix: Matrix) -> Array:
        """Log probabilities, up to a constant for each row."""
        return self._fill(matrix, self._write_logits)

    def probabilities(self, matrix: Matrix) -> Array:
        return self._finished_logits(matrix, to_probabilities)

    def log_probabilities(self, matrix: Matrix) -> Array:
        return self._finished_logits(matrix, to_log_probabilities)

    def likeliest(self, matrix: Matrix) -> Array:
        """The number of each row's likeliest class."""

        def write(chunk: Matrix, choices: Array) -> None:
            scores = np.empty((len(choices), len(self.schema.classes)))
            self._write_logits(chunk, scores)
            scores.argmax(axis=1, out=choices)

        return self._fill(matrix, write, np.empty(matrix.shape[0], np.intp))

    @cached_property
    def log_prior(self) -> Array:
        return self.spec.log_prior(self.state.weights)

    def check_has_rows(self) -> None:
        if not self._has_rows:
            raise Error("the model has not learned any rows")

    @abstractmethod
    def evidence(self, row: Matrix, best: int, rival: int) -> tuple[float, list[Term]]:
        """One class's lead over another: what holds for any row, and what each feature adds."""

    @abstractmethod
    def strengths(self, label: int) -> Array:
        """How much each of the scorer's columns speaks for a class, against the others."""

    def column_name(self, column: int) -> str:
        return self.schema.name(column)

    @classmethod
    @abstractmethod
    def _count(cls, spec: MatrixSpec, schema: Schema, examples: Examples) -> State:
        """The state of a model that has learned only these examples."""

    @property
    @abstractmethod
    def scorer(self) -> Any:
        """The tables that score rows, derived on first use."""

    @abstractmethod
    def _write_logits(self, chunk: Matrix, scores: Array) -> None: ...

    def _write_joint(self, chunk: Matrix, scores: Array) -> None:
        self._write_logits(chunk, scores)

    @cached_property
    def _has_rows(self) -> bool:
        return bool(self.state.weights.any())

    def _finished_logits(self, matrix: Matrix, finish: Callable[[Array], None]) -> Array:
        def write(chunk: Matrix, scores: Array) -> None:
            self._write_logits(chunk, scores)
            finish(scores)

        return self._fill(matrix, write)

    def _fill(
        self, matrix: Matrix, write: Callable[[Matrix, Array], None], result: Array | None = None
    ) -> Array:
        self.check_has_rows()
        _ = self.scorer  # derived once, before the threads want it
        classes = len(self.schema.classes)
        whole = np.empty((matrix.shape[0], classes)) if result is None else result
        abreast = _ROWS_ABREAST * matrix.values.size // matrix.shape[0]
        chunks = split(matrix, min(max(CHUNK_VALUES, abreast), _MOST_VALUES), row_cost=classes)
        parallel_map(lambda rows: write(matrix.select(rows), whole[rows]), chunks, None)
        return whole

    def _state_among(self, classes: Array) -> State:
        """The state, with empty rows for the classes that this model does not know."""
        if len(classes) == len(self.schema.classes):
            return self.state
        if self.spec.class_prior or self.spec.priors:
            raise Error("models with a given prior can be merged only if they share their classes")
        arrays = self.state._asdict()
        for name, array in arrays.items():
            if name == "weights" or array.ndim == 2:
                arrays[name] = np.zeros((len(classes), *array.shape[1:]))
                arrays[name][classes.searchsorted(self.schema.classes)] = array
        return type(self.state)(**arrays)


def lead_over_others(table: Array, label: int) -> Array:
    """For each row of a table by column and class, one class's value less the others' mean."""
    own = table[:, label]
    return own - (table.sum(axis=1) - own) / max(1, table.shape[1] - 1)
