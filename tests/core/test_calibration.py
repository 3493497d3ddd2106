import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from tallybayes.core.calibration import Calibration, HeldOut, calibrate


@pytest.mark.parametrize(("kinds", "classes", "rows"), [(1, 2, 5), (1, 4, 800), (2, 3, 500)])
def test_it_finds_the_minimum_that_a_general_optimiser_finds(kinds, classes, rows):
    generator = np.random.default_rng(rows)
    scores = generator.normal(size=(kinds, rows, classes))
    truth = softmax(0.7 * scores.sum(axis=0) + np.arange(classes), axis=1)
    labels = np.array([generator.choice(classes, p=row) for row in truth])
    weights, prior, usual = generator.uniform(0.5, 2, rows), np.full(classes, -1.0), (3.0,) * kinds

    def loss(point):
        logits = np.tensordot(np.exp(point[:kinds]), scores, 1) + prior + point[kinds:]
        penalty = (
            5 * np.square(point[:kinds] - np.log(usual)).sum() + np.square(point[kinds:]).sum()
        )
        return penalty - weights @ log_softmax(logits, axis=1)[np.arange(rows), labels]

    best = minimize(loss, np.zeros(kinds + classes)).x
    found = calibrate(HeldOut(scores, labels, weights), tuple(range(classes)), prior, usual)
    assert found.slopes == pytest.approx(np.exp(best[:kinds]), rel=0.01)
    assert list(found.biases.values()) == pytest.approx(best[kinds:], abs=0.01)


def test_scores_that_are_always_wrong_or_always_right_give_a_finite_positive_slope():
    scores, prior = np.tile([[50.0, 0], [0, 50]], (1, 500, 1)), np.log([0.5, 0.5])
    for labels in ([0, 1] * 500, [1, 0] * 500):
        (slope,) = calibrate(
            HeldOut(scores, np.array(labels), np.ones(1000)), (0, 1), prior, (4.4,)
        ).slopes
        assert 0 < slope < 10


def test_averaging_is_by_weight_and_an_absent_class_has_no_bias():
    mean = Calibration.average([(Calibration((1.0,), {"a": 1.0}), 3), (Calibration((5.0,)), 1)])
    assert mean == Calibration((2.0,), {"a": 0.75})
