"""The models learn what they should: on planted patterns, and on the public tables."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import tallybayes as tb
from benchmarks import tables
from tests.tables.support import assert_distributions, customers, every_model, fit, mixed

needs_tables = pytest.mark.skipif(not tables.names(), reason="the public tables are not here")


def switches(rows, seed):
    """The label says whether two of the columns agree. Neither tells anything alone."""
    generator = np.random.default_rng(seed)
    names = ["hall", "top", "porch", "bottom", "attic"]
    frame = pd.DataFrame(generator.choice(["up", "down"], (rows, 5)), columns=names)
    return frame, (frame["top"] == frame["bottom"]).to_numpy()


@pytest.mark.parametrize("model", ["auto", "aode", "tan", "kdb"])
def test_a_planted_dependency_is_learned(model):
    assert fit(*switches(2000, 0), model=model).score(*switches(1000, 1)) > 0.98


def test_the_naive_model_misses_it():
    classifier = fit(*switches(2000, 0), model="naive")
    assert classifier.score(*switches(1000, 1)) < 0.8
    assert not any(classifier.parents_.values())


@pytest.mark.parametrize(("model", "most"), [("tan", 1), ("kdb", 2), ("auto", 4)])
def test_the_parents_show_it_and_form_no_cycle(model, most):
    parents = fit(*switches(2000, 0), model=model).parents_
    assert "top" in parents.get("bottom", ()) or "bottom" in parents.get("top", ())
    assert max(map(len, parents.values())) <= most
    while roots := {name for name, above in parents.items() if not parents.keys() & above}:
        parents = {name: above for name, above in parents.items() if name not in roots}
    assert parents == {}


def test_the_default_finds_a_slanting_boundary_between_correlated_numbers():
    generator = np.random.default_rng(0)
    y, shared = generator.integers(2, size=1500), generator.normal(0, 10, 1500)
    X = np.column_stack([shared, shared + generator.normal(y, 0.2)])
    assert fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.95


@pytest.mark.parametrize("numeric", ["kernel", "bins"])
def test_kernels_and_bins_follow_what_no_normal_curve_does(numeric):
    x = np.random.default_rng(0).uniform(0, 4, (4000, 1))
    y = x[:, 0].astype(int) % 2
    assert fit(x[:2000], y[:2000], model="naive", numeric=numeric).score(x[2000:], y[2000:]) > 0.9


@every_model
def test_the_example_is_learned(setting):
    X, y = customers("test")
    assert fit(*customers(), **setting).score(X, y) > (y == "no").mean() + 0.1


def test_the_defaults_confidence_matches_its_accuracy():
    def repetitive(frame):
        return frame.assign(**{f"shape{copy}": frame["shape"] for copy in range(5)})

    (X, y), (new, answers) = mixed(2000), mixed(5000, seed=1)
    classifier, new = fit(repetitive(X), y), repetitive(new)
    confidence = classifier.predict_proba(new).max(axis=1).mean()
    assert confidence == pytest.approx(classifier.score(new, answers), abs=0.025)


def test_200_classes():
    generator = np.random.default_rng(0)
    y = np.arange(3000) % 200
    X = generator.normal(generator.normal(0, 5, (200, 6))[y])
    classifier = fit(X[:2400], y[:2400])
    assert_distributions(classifier.predict_proba(X[2400:]))
    assert classifier.score(X[2400:], y[2400:]) > 0.9


@pytest.mark.parametrize("model", ["auto", "aode", "tan", "kdb"])
def test_columns_with_too_many_categories_to_pair_are_still_used(model):
    generator = np.random.default_rng(0)
    X = generator.integers(20_000, size=(100_000, 3))
    y, kinds = X[:, 0] % 2, dict.fromkeys(range(3), "category")
    assert fit(X[5000:], y[5000:], model=model, columns=kinds).score(X[:5000], y[:5000]) > 0.85


def means(name):
    """Accuracy and log loss over the public tables."""
    make = partial(tb.TableClassifier, **tables.SETTINGS[name])
    results = [tables.cross_validate(make, tables.folds(table)) for table in tables.names()]
    return np.mean(results, axis=0)[:2]


@needs_tables
def test_the_default_matches_gradient_boosting_on_the_public_tables():
    accuracy, log_loss = means("auto")
    assert accuracy >= 90.9
    assert log_loss <= 0.227


@needs_tables
def test_the_semi_naive_models_on_the_public_tables():
    accuracies = [means(name)[0] for name in ("aode", "tan", "kdb")]
    assert np.mean(accuracies) >= 88.0
    assert min(accuracies) >= 87.8


@needs_tables
def test_naive_bayes_with_bins_on_the_public_tables():
    assert means("naive, bins")[0] >= 84.0
