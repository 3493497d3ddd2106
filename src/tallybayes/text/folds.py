"""Texts that are held out a fold at a time."""

from collections.abc import Iterator, Sequence

from tallybayes.core.arrays import Array
from tallybayes.text.counting import add_all, fingerprints_of
from tallybayes.text.examples import Examples
from tallybayes.text.model import TextModel
from tallybayes.text.spec import TextSpec
from tallybayes.text.training import count_and_sample, finish, fit


def gather(
    spec: TextSpec, batches: Sequence[Examples], n_jobs: int | None
) -> tuple[TextSpec, Examples, Array]:
    """The spec for every fold, all the rows, and a hash of each."""
    rows = Examples.join(batches)
    return spec, rows, fingerprints_of(rows.texts, n_jobs)


def fit_on(spec: TextSpec, folds: Sequence[Examples], n_jobs: int | None) -> TextModel:
    return fit(spec, folds, n_jobs)


def fit_without_each(
    spec: TextSpec, folds: Sequence[Examples], n_jobs: int | None
) -> Iterator[TextModel]:
    """For each fold, just the model that `fit` gives on the others. Texts are counted once."""
    if spec.refine:  # which does not add up, and takes far longer than counting
        for held in range(len(folds)):
            yield fit(spec, [*folds[:held], *folds[held + 1 :]], n_jobs)
        return
    counted = [count_and_sample(spec, fold.batches(), n_jobs) for fold in folds]
    total = add_all(counts for counts, _ in counted)
    for own, _ in counted:
        samples = [sample for counts, some in counted if counts is not own for sample in some]
        yield finish(spec, total.minus(own), samples, n_jobs)
