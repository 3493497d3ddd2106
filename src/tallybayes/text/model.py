"""A text model: a frozen spec, counts, and what was fitted on top of them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.calibration import MAX_SCORES, Calibration, HeldOut, calibrate
from tallybayes.core.columns import Columns
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, places, union
from tallybayes.core.parameters import whole_number
from tallybayes.core.priors import log_prior_of, prior_shares
from tallybayes.core.probabilities import in_parts, log_shares, softmax
from tallybayes.core.threads import parallel_map
from tallybayes.text.counting import add_all, count_batch
from tallybayes.text.evidence import Evidence
from tallybayes.text.examples import Examples
from tallybayes.text.pruning import cells_for, commonest, within_budget
from tallybayes.text.refinement import Refinement
from tallybayes.text.scorer import Blend, Scorer, Scores
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import TextCounts
from tallybayes.text.textbook.scorer import TextbookScorer
from tallybayes.tokens.chunks import chunks_of

Result = TypeVar("Result")

# What a scorer for some texts costs, in cells that a whole one derives in that time.
_CELLS_PER_CALL, _CELLS_PER_CHARACTER = 10_000, 10


@dataclass(frozen=True, eq=False)
class TextModel:
    """A model never changes: learning returns a new one.

    So a refused call leaves nothing half done, and any number of threads can predict.
    `tallybayes.text.training.fit` makes one from examples.
    """

    KIND: ClassVar = "text"
    NOUN: ClassVar = "text"

    spec: TextSpec
    counts: TextCounts
    calibration: Calibration
    refinement: Refinement | None = None
    columns: Columns = Columns()  # noqa: RUF009 (it is immutable)

    @classmethod
    def empty(cls, spec: TextSpec) -> "TextModel":
        return cls(spec, TextCounts.empty(), Calibration(spec.usual_slopes))

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the scorer, which is as large again and quickly derived.
        return TextModel, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def classes(self) -> Classes:
        return self.counts.classes

    def parameters(self) -> Mapping[str, Any]:
        return self.spec.parameters()

    def blank(self) -> "TextModel":
        """The same spec, classes and calibration, without any documents."""
        self._refuse_if_refined("learn")
        return replace(self, counts=TextCounts.empty(self.classes))

    def with_classes(self, classes: Classes) -> "TextModel":
        """The same model, knowing of classes that may have no documents yet."""
        return self._with(self.counts.plus(TextCounts.empty(classes)))

    def learn(self, batches: Iterable[Examples], n_jobs: int | None = None) -> "TextModel":
        self._refuse_if_refined("learn")
        return self.plus(self._count(batches, self.spec.budget, n_jobs))

    def plus(self, counts: TextCounts) -> "TextModel":
        return self._with(within_budget(self.counts.plus(counts), self.spec.budget))

    def unlearn(self, batches: Iterable[Examples], n_jobs: int | None = None) -> "TextModel":
        self._refuse_if_refined("unlearn")
        if self.counts.is_pruned:
            raise Error("a model that has dropped features cannot unlearn: train it again")
        once = self.spec.counts_once
        return self._with(self.counts.minus(self._count(batches, None, n_jobs), once=once))

    def shrunk(self, features: int) -> "TextModel":
        """With only the commonest features, whose counts stay as they are."""
        used = self.counts.frequent(self.spec.min_count)
        counts, refinement = commonest(used, whole_number("features", features)), self.refinement
        if refinement:
            weights = cells_for(counts.cells.keys, used.cells.keys, refinement.weights)
            refinement = refinement._replace(weights=weights)
        return replace(self, counts=counts, refinement=refinement)

    @classmethod
    def merge(cls, models: Sequence["TextModel"]) -> "TextModel":
        """The model of all their documents, with their calibrations averaged by documents."""
        counts = add_all((model.counts for model in models), models[0].spec.budget)
        parts = [(model.calibration, model.counts.documents) for model in models]
        return replace(models[0]._with(counts), calibration=Calibration.average(parts))

    def check_merges_with(self, other: "TextModel") -> None:
        self._refuse_if_refined("merge")
        other.spec.check_same(self.spec)
        union(other.classes, self.classes)

    def calibrated_on(self, rows: HeldOut) -> "TextModel":
        log_prior = log_shares(self.counts.totals.documents)
        calibration = calibrate(rows, self.classes, log_prior, self.spec.usual_slopes)
        model = replace(self, calibration=calibration)
        # What was derived from the counts still holds.
        vars(model).update(
            {name: vars(self)[name] for name in ("evidence", "scorer") if name in vars(self)}
        )
        return model

    def held_out(self, examples: Examples, n_jobs: int | None) -> HeldOut:
        if (step := math.ceil(len(examples.texts) * len(self.classes) / MAX_SCORES)) > 1:
            examples = examples.select(np.arange(0, len(examples.texts), step))
        labels = places(examples.classes, self.classes)[examples.labels]
        scores = Scores.join(self._map_scores(examples.texts, lambda scores: scores, n_jobs))
        # A class that has no documents here says nothing about how far to trust the scores.
        weights = examples.weights * (self.counts.totals.documents[labels] > 0)
        rows = scores.held_out(labels, weights)
        rows.scores[0] += self._intercepts
        return rows

    def logits(self, texts: Sequence[str], n_jobs: int | None = None) -> Array:
        """Log probabilities, up to a constant for each row."""
        return _join(self._map_scores(texts, self.blend.logits, n_jobs))

    def joint(self, texts: Sequence[str], n_jobs: int | None = None) -> Array:
        """A textbook model's own scores, before any calibration."""
        return _join(self._map_scores(texts, self._plain_blend.logits, n_jobs))

    def probabilities(self, texts: Sequence[str], n_jobs: int | None = None) -> Array:
        return _join(self._map_scores(texts, self._probabilities, n_jobs))

    def probabilities_in_parts(
        self, texts: Sequence[str], n_jobs: int | None = None
    ) -> Iterator[tuple[slice, Array]]:
        for rows in in_parts(len(texts), len(self.classes)):
            yield rows, self.probabilities(texts[rows], n_jobs)

    def likeliest(self, texts: Sequence[str], n_jobs: int | None = None) -> Array:
        """The number of each text's likeliest class."""
        logits = self.blend.logits
        return _join(self._map_scores(texts, lambda scores: logits(scores).argmax(axis=1), n_jobs))

    @cached_property
    def log_prior(self) -> Array:
        documents = self.counts.totals.documents
        if not documents.any():
            raise Error("the model has not learned any texts")
        return log_prior_of(documents, self.spec.class_prior, self.classes)

    @cached_property
    def blend(self) -> Blend:
        slopes = np.array(self.calibration.slopes)
        baseline = self.log_prior + self.calibration.biases_of(self.classes)
        return Blend(slopes, baseline + slopes[0] * self._intercepts, self.log_prior)

    @cached_property
    def _plain_blend(self) -> Blend:
        if not self.spec.textbook:
            raise Error("only textbook models have joint probabilities")
        baseline = self.log_prior + self._intercepts
        return Blend(np.ones(1), baseline, baseline)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.counts.frequent(self.spec.min_count))

    @cached_property
    def scorer(self) -> Scorer | TextbookScorer:
        if self.spec.textbook:
            return TextbookScorer(self.counts.frequent(self.spec.min_count), self.spec.textbook)
        return self._scorer_of(self.evidence)

    def scorer_for(self, texts: Sequence[str]) -> Scorer | TextbookScorer:
        """A scorer that is right for these texts, at least.

        Deriving all the weights is wasted on a model that gets a few texts and is then replaced,
        as in a loop of learning and predicting. So until that would have been as cheap, only the
        weights of the texts' own features are derived.
        """
        if "scorer" in vars(self) or self.spec.textbook or self.refinement:
            return self.scorer
        cost = _CELLS_PER_CALL + _CELLS_PER_CHARACTER * sum(map(len, texts))
        vars(self)["_spent"] = spent = vars(self).get("_spent", 0) + cost
        if spent > self.counts.cells.size:
            return self.scorer
        counts = self.counts.among(self.spec.features(texts).keys)
        return self._scorer_of(Evidence(counts.frequent(self.spec.min_count)))

    def _scorer_of(self, evidence: Evidence) -> Scorer:
        margins = [self.refinement.weights] if self.refinement else []
        tables = [*margins, evidence.weights()]
        return Scorer(evidence.index, tables, len(self.classes), evidence.live)

    @property
    def _intercepts(self) -> Array | float:
        """The part of the first kind of score that does not depend on the text."""
        if self.spec.textbook and isinstance(self.scorer, TextbookScorer):
            return self.scorer.intercepts(self.log_prior)
        return self.refinement.intercepts if self.refinement else 0.0

    def _with(self, counts: TextCounts) -> "TextModel":
        """This model with other counts, if its ``class_prior`` suits their classes.

        A prior that is a list suits only so many, so it can never slip onto other classes.
        """
        if self.spec.class_prior is not None and counts.classes:
            prior_shares(self.spec.class_prior, counts.classes)
        return replace(self, counts=counts, calibration=self.calibration.among(counts.classes))

    def _probabilities(self, scores: Scores) -> Array:
        softmax(values := self.blend.logits(scores))
        return values

    def _map_scores(
        self, texts: Sequence[str], finish: Callable[[Scores], Result], n_jobs: int | None
    ) -> list[Result]:
        scorer, features = self.scorer_for(texts), self.spec.features
        chunks = chunks_of(texts, row_cost=len(self.classes))
        return parallel_map(
            lambda rows: finish(scorer.scores(features(texts[rows]))), chunks, n_jobs
        )

    def _count(
        self, batches: Iterable[Examples], budget: int | None, n_jobs: int | None
    ) -> TextCounts:
        pieces = (piece for batch in batches for piece in batch.batches())
        return add_all((count_batch(piece, self.spec, n_jobs)[0] for piece in pieces), budget)

    def _refuse_if_refined(self, action: str) -> None:
        if self.spec.refine:
            raise Error(f"a refined model cannot {action}: train it again on all the texts")


def _join(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
