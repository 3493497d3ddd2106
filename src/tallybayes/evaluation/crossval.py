"""Cross-validation: every row is predicted by a model that has not learned it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from tallybayes.core.priors import prior_shares
from tallybayes.evaluation.dealing import deal
from tallybayes.models import Labelled, Model
from tallybayes.text.spec import TextSpec


class Folds:
    """Rows, held in memory and dealt out. ``spec`` is a `TextSpec`, or a table's `Settings`."""

    def __init__(
        self, spec: Any, batches: Iterable[Labelled], count: int, seed: int, n_jobs: int | None
    ) -> None:
        package = "text" if isinstance(spec, TextSpec) else "tables"
        self._kind, self._n_jobs = import_module(f"tallybayes.{package}.folds"), n_jobs
        spec, rows, hashes = self._kind.gather(spec, list(batches), n_jobs)
        if spec.class_prior is not None:  # by label, since a fold's model may lack a class
            shares = prior_shares(spec.class_prior, rows.classes).tolist()
            spec = replace(spec, class_prior=dict(zip(rows.classes, shares, strict=True)))
        self._spec = spec
        self.copies = len(hashes) - len(np.unique(hashes))
        self.parts = [
            _with_own_classes(rows.select(part)) for part in deal(hashes, rows.labels, count, seed)
        ]

    def __iter__(self) -> Iterator[tuple[Model, Labelled]]:
        """Each fold, after the model of all the others."""
        models = self._kind.fit_without_each(self._spec, self.parts, self._n_jobs)
        return zip(models, self.parts, strict=True)

    def whole_model(self) -> Model:
        return self._kind.fit_on(self._spec, self.parts, self._n_jobs)


def _with_own_classes(rows: Labelled) -> Labelled:
    """So that no model hears of a class that only its held-out fold has."""
    present, labels = np.unique(rows.labels, return_inverse=True)
    classes = tuple(rows.classes[label] for label in present.tolist())
    return rows._replace(classes=classes, labels=labels.astype(rows.labels.dtype))
