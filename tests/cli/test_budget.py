"""`--max-features` on a model that exists."""

import pytest

import tallybayes as tb
from tests.support import REVIEWS, file_bytes, invoke, refusal, reviews

TEST = REVIEWS / "test.csv"


@pytest.fixture
def full(tmp_path):
    """A model that has just filled its budget."""
    features = tb.TextClassifier().fit(*reviews())._fitted().counts.features
    tb.TextClassifier(max_features=features).fit(*reviews()).save(path := tmp_path / "full")
    return path


def test_learning_under_a_raised_budget_drops_nothing(full):
    expected = tb.load(full).set_params(max_features=10**6).partial_fit(*reviews("test"))
    invoke("learn", full, TEST, "--max-features", 10**6)
    assert file_bytes(tb.load(full)) == file_bytes(expected)
    invoke("unlearn", full, TEST)


@pytest.mark.parametrize(("budget", "is_pruned"), [(10**6, False), (50, True)])
def test_a_merged_model_has_the_budget_that_was_given(full, tmp_path, budget, is_pruned):
    invoke("train", TEST, "-o", other := tmp_path / "other")
    invoke("merge", full, other, "-o", full, "--max-features", budget)
    merged = tb.load(full)
    assert (merged.max_features, merged._fitted().counts.is_pruned) == (budget, is_pruned)


def test_merging_one_model_changes_only_its_budget(full):
    texts, _ = reviews("test")
    before = tb.load(full).predict_proba(texts)
    invoke("merge", full, "-o", full, "--max-features", 10**6)
    assert tb.load(full).max_features == 10**6
    assert tb.load(full).predict_proba(texts) == pytest.approx(before)


def test_a_model_that_has_no_budget_is_refused(tmp_path):
    tb.TableClassifier().fit({"x": list("pq")}, ["a", "b"]).save(table := tmp_path / "table")
    tb.TextClassifier(refine=True).fit(*reviews()).save(refined := tmp_path / "refined")
    for model, cause in ((table, "is for text models"), (refined, "a refined model cannot")):
        assert cause in refusal("learn", model, TEST, "--max-features", 9)
        assert cause in refusal("merge", model, "-o", model, "--max-features", 9)
