"""`TableClassifier`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Explanation
from tallybayes.core.labels import Classes, Label
from tallybayes.estimators.base import CHANGED, Classifier
from tallybayes.estimators.collections import is_collection
from tallybayes.estimators.rows import as_table_batches, as_unrounded_batches, replayable
from tallybayes.tables import explaining, training
from tallybayes.tables.data.table import Table
from tallybayes.tables.model import TableModel
from tallybayes.tables.settings import Settings


class TableClassifier(Classifier[TableModel]):
    """Naive Bayes and its semi-naive kin, on numbers, categories, dates and text, with gaps.

    ``X`` is a pandas or Polars frame, an Arrow table, a 2-D array, a mapping of columns, or a
    list of rows; or for learning, an iterator of rows or of tables. Columns that have names are
    matched by name. ``y`` may be the name of one of them.

    Parameters
    ----------
    model : {"auto", "naive", "aode", "tan", "kdb"}
        The default blend, or one model by itself.
    columns : mapping or None
        Kinds to use in place of those that the cells suggest, by name or place: ``"number"``,
        ``"date"``, ``"category"``, ``"text"`` or ``"ignore"``.
    numeric : {"gaussian", "kernel", "bins"}
        For ``"naive"``: how numbers are distributed; by default ``"gaussian"``.
    ddof : int
        For ``"naive"``: a variance divides by the rows less this; by default 1.
    alpha : float
        For ``"naive"``: the Laplace count of each category or bin; by default 1.
    prior_alpha : float
        For ``"naive"``: the Laplace count of each class; by default 0.
    class_prior : mapping, sequence or None
        The classes' shares, by label or in the order of ``classes_``. By default, the data's.
    n_jobs : int or None
        Threads to use; by default one for each core. The result never depends on it.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted. Probabilities come in this order.
    class_count_ : ndarray
        The rows learned for each class, or the sum of their sample weights.
    columns_ : dict
        The kind that each column is read as.
    parents_ : dict
        For each column in use, the columns that it is taken to depend on.

    Examples
    --------
    >>> rows = {"sky": ["sun", "sun", "rain", "rain", None], "wind": [2, 5, 30, None, 41]}
    >>> clf = TableClassifier().fit(rows, ["play", "play", "stay", "stay", "stay"])
    >>> clf.columns_
    {'sky': 'category', 'wind': 'number'}
    >>> clf.predict([{"sky": "sun", "wind": 3}, {"sky": "hail", "wind": 35}]).tolist()
    ['play', 'stay']
    """

    _inputs, _read_batches = staticmethod(Table.of), staticmethod(as_table_batches)
    _read_to_score = staticmethod(as_unrounded_batches)

    def __init__(
        self,
        model: str = "auto",
        *,
        columns: Mapping[Any, str] | None = None,
        numeric: str | None = None,
        ddof: int | None = None,
        alpha: float | None = None,
        prior_alpha: float | None = None,
        class_prior: Mapping[Label, float] | Sequence[float] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.columns = columns
        self.numeric = numeric
        self.ddof = ddof
        self.alpha = alpha
        self.prior_alpha = prior_alpha
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    @available_if(lambda self: self.model == "naive")
    def predict_joint_log_proba(self, X: Any) -> Any:
        """The naive model's ln P(row, class); uncalibrated."""
        if self._fitted().spec.settings.model != "naive":
            raise Error(CHANGED)
        return self._answer(X, TableModel.joint)

    def explain(self, row: Any) -> Explanation:
        """The prediction for one row, with each column's weight for or against it.

        The row is a mapping, a series, a list of cells, or a table of one row.
        """
        return explaining.explain(self._fitted(), Table.of_row(row))

    @property
    def columns_(self) -> dict[str, str]:
        return {column.name: column.kind for column in self._fitted().spec.columns}

    @property
    def parents_(self) -> dict[str, tuple[str, ...]]:
        return self._fitted().spec.parents()

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted().spec.columns)

    @property
    def feature_names_in_(self) -> Array:
        if not self._fitted().spec.is_named:
            raise AttributeError("the columns that this classifier was fitted on had no names")
        return np.array(list(self.columns_), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _spec(self) -> Settings:
        return Settings.checked(**self._parameters())

    def _train(self, X: Any, y: Any, weights: Any) -> TableModel:
        return self._start(X, y, weights, ())

    def _start(self, X: Any, y: Any, weights: Any, classes: Classes) -> TableModel:
        settings, batches = self._spec(), self._batches(X, y, weights)
        if isinstance(X, Iterator) or is_collection(X):
            with replayable(batches) as read:
                return training.fit(settings, read, self.n_jobs, classes)
        kept = list(batches)
        return training.fit(settings, lambda: kept, self.n_jobs, classes)

    def _unchanged(self) -> TableModel:
        model, settings = self._fitted(), self._spec()
        if settings.counting != model.spec.settings.counting:
            raise Error(CHANGED)
        if settings == model.spec.settings:
            return model
        return replace(model, spec=replace(model.spec, settings=settings))
