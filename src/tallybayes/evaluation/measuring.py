"""Trying a model on labelled rows."""

from collections.abc import Iterable

from tallybayes.evaluation.findings import Findings
from tallybayes.evaluation.metrics import Evaluation
from tallybayes.models import Labelled, Model


def measure(
    model: Model, batches: Iterable[Labelled], findings: Findings | None, n_jobs: int | None
) -> Evaluation:
    """Only one batch is held at a time. ``findings`` gathers what a report needs besides."""
    evaluation = Evaluation(model.classes)
    for batch in batches:
        for rows, probabilities in model.probabilities_in_parts(batch.inputs, n_jobs):
            evaluation.add(batch.classes, batch.labels[rows], probabilities)
            if findings:
                labels = [batch.classes[label] for label in batch.labels[rows].tolist()]
                findings.add(model, batch.inputs[rows], labels, probabilities)
    return evaluation
