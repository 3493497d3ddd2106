import numpy as np
import pytest
from sklearn import metrics

from tallybayes.core.labels import encode_labels
from tallybayes.evaluation.metrics import Evaluation


def test_figures_gathered_in_batches_equal_scikit_learns():
    generator, evaluation = np.random.default_rng(0), Evaluation((0, 1, 2))
    probabilities, labels = (
        generator.dirichlet([1, 1, 1], 200),
        generator.integers(3, size=200).tolist(),
    )
    evaluation.add(*encode_labels(labels[:70]), probabilities[:70])
    evaluation.add(*encode_labels(labels[70:]), probabilities[70:])
    figures, predicted = evaluation.figures(), probabilities.argmax(axis=1)
    assert figures.accuracy == metrics.accuracy_score(labels, predicted)
    assert figures.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert figures.log_loss == pytest.approx(metrics.log_loss(labels, probabilities))
    by_class = np.transpose(metrics.precision_recall_fscore_support(labels, predicted))
    assert np.array(list(figures.per_class.values())) == pytest.approx(by_class)
    table = [[figures.confusion[true, guess] for guess in range(3)] for true in range(3)]
    assert table == metrics.confusion_matrix(labels, predicted).tolist()


def test_calibration_error_is_the_gap_in_each_bin_weighted_by_its_rows():
    evaluation = Evaluation(("a", "b"))
    evaluation.add(
        *encode_labels(["a", "b", "a", "new"]),
        np.array([[0.9, 0.1], [0.9, 0.1], [0.6, 0.4], [0, 1]]),
    )
    assert evaluation.figures().ece == pytest.approx((2 * 0.4 + 0.4 + 1) / 4)
