import numpy as np
import pytest
from nltk.probability import FreqDist, LidstoneProbDist, SimpleGoodTuringProbDist

from benchmarks.corpora import DATA
from tallybayes.core.smoothing import good_turing, katz, katz_discounts, lidstone

PROSODY = DATA / "textbook" / "prosody.csv"


def zipf_counts(seed):
    return np.unique(np.random.default_rng(seed).zipf(1.3, 20_000), return_counts=True)[1]


def test_lidstone_equals_nltks():
    theirs = LidstoneProbDist(FreqDist({"a": 3, "b": 1}), 0.5, bins=5)
    assert np.exp(lidstone(np.array([3, 1, 0]), np.array(4), 0.5, 5)) == pytest.approx(
        list(map(theirs.prob, "abc"))
    )


@pytest.mark.parametrize("seed", range(3))
def test_good_turing_equals_nltks_also_where_raw_estimates_are_used(seed):
    counts = zipf_counts(seed)
    theirs = SimpleGoodTuringProbDist(FreqDist(dict(enumerate(counts.tolist()))))
    ours = good_turing(counts)
    assert theirs._switch_at > 1
    assert ours.unseen == pytest.approx(theirs.prob("new"))
    assert ours.probabilities == pytest.approx(list(map(theirs.prob, range(len(counts)))))


@pytest.mark.skipif(not PROSODY.exists(), reason="the textbook data is not here")
def test_gale_and_sampsons_prosody_example():
    levels, sizes = np.loadtxt(PROSODY, int, delimiter=",", skiprows=1).T
    expected = np.loadtxt(PROSODY.with_name("prosody_expected.csv"), delimiter=",", skiprows=1)
    probabilities, unseen, slope = good_turing(np.repeat(levels, sizes))
    assert (unseen, slope) == pytest.approx((120 / 30902, -1.389374))
    assert probabilities[sizes.cumsum() - 1] == pytest.approx(expected[:, 3])


@pytest.mark.parametrize(
    "counts", [[1], [1, 1, 1], [5], [2, 2], [1, 1000], [3, 90, 91], [0.2, 1.5]]
)
def test_good_turing_on_tiny_and_gappy_counts(counts):
    probabilities, unseen, _ = good_turing(np.array(counts, float))
    assert min(unseen, *probabilities) > 0
    assert unseen + probabilities.sum() == pytest.approx(1)


def test_katzs_discounts_free_the_share_of_the_singletons():
    counts = np.repeat([1, 2, 3, 4, 5, 6, 50], [1000, 300, 140, 80, 50, 35, 20])
    one = np.zeros(len(counts), int)
    discounts = katz_discounts(counts, one)
    assert discounts[0] == pytest.approx((2 * 300 / 1000 - 6 * 35 / 1000) / (1 - 6 * 35 / 1000))
    assert (discounts[counts > 5] == 1).all()
    seen, weights = katz(counts, one, 1, np.full(len(counts), 0.5 / len(counts)), discounts)
    assert [1 - seen.sum(), weights[0] * 0.5] == pytest.approx([1000 / counts.sum()] * 2)
