"""The naive model gives the textbooks' figures, and scikit-learn's."""

import numpy as np
import pytest
from scipy import stats
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from tests.tables.support import fit

PEOPLE = {
    "height": [6, 5.92, 5.58, 5.92, 5, 5.5, 5.42, 5.75],
    "weight": [180, 190, 170, 165, 100, 150, 130, 150],
    "foot": [12, 11, 12, 10, 6, 8, 7, 9],
}
SEXES = ["male"] * 4 + ["female"] * 4

# Data set 3.0 of Zhou Zhihua's Machine Learning. The first eight melons are good.
MELONS = """
青绿 蜷缩 浊响 清晰 凹陷 硬滑 0.697 0.460
乌黑 蜷缩 沉闷 清晰 凹陷 硬滑 0.774 0.376
乌黑 蜷缩 浊响 清晰 凹陷 硬滑 0.634 0.264
青绿 蜷缩 沉闷 清晰 凹陷 硬滑 0.608 0.318
浅白 蜷缩 浊响 清晰 凹陷 硬滑 0.556 0.215
青绿 稍蜷 浊响 清晰 稍凹 软粘 0.403 0.237
乌黑 稍蜷 浊响 稍糊 稍凹 软粘 0.481 0.149
乌黑 稍蜷 浊响 清晰 稍凹 硬滑 0.437 0.211
乌黑 稍蜷 沉闷 稍糊 稍凹 硬滑 0.666 0.091
青绿 硬挺 清脆 清晰 平坦 软粘 0.243 0.267
浅白 硬挺 清脆 模糊 平坦 硬滑 0.245 0.057
浅白 蜷缩 浊响 模糊 平坦 软粘 0.343 0.099
青绿 稍蜷 浊响 稍糊 凹陷 硬滑 0.639 0.161
浅白 稍蜷 沉闷 稍糊 凹陷 硬滑 0.657 0.198
乌黑 稍蜷 浊响 清晰 稍凹 软粘 0.360 0.370
浅白 蜷缩 浊响 模糊 平坦 硬滑 0.593 0.042
青绿 蜷缩 沉闷 稍糊 稍凹 硬滑 0.719 0.103
"""


def joints(classifier, row):
    values = np.exp(classifier.predict_joint_log_proba([row])[0])
    return dict(zip(classifier.classes_.tolist(), values, strict=True))


def near(expected):
    return pytest.approx(expected, rel=1e-6, abs=0)


def test_the_skirt():
    wears, pupils = ["trousers", "skirt"] * 2, ["boy", "boy", "girl", "girl"]
    school = fit({"wears": wears}, pupils, [80, 3, 60, 90], model="naive", alpha=0)
    assert joints(school, {"wears": "skirt"}) == near(
        {"boy": 83 / 233 * 3 / 83, "girl": 150 / 233 * 90 / 150}
    )
    assert school.predict_proba([{"wears": "skirt"}])[0] == near([3 / 93, 90 / 93])


@pytest.mark.parametrize("weights", [[1, 4, 49, 46], [0.01, 0.04, 0.49, 0.46]])
def test_the_wind(weights):
    sky, days = ["sun", "cloud"] * 2, ["windy", "windy", "calm", "calm"]
    weather = fit({"sky": sky}, days, weights, model="naive", alpha=0)
    assert weather.predict_proba([{"sky": "sun"}])[0] == pytest.approx([0.98, 0.02], rel=1e-4)


@pytest.mark.parametrize(
    ("ddof", "expected"),
    [
        (None, {"male": 6.197072e-9, "female": 5.377909e-4}),
        (1, {"male": 6.197072e-9, "female": 5.377909e-4}),
        (0, {"male": 6.957833e-11, "female": 4.505532e-4}),
    ],
)
def test_sex_from_measurements(ddof, expected):
    classifier = fit(PEOPLE, SEXES, model="naive", ddof=ddof)
    assert joints(classifier, {"height": 6, "weight": 130, "foot": 8}) == near(expected)


def test_a_density_may_exceed_one():
    classifier = fit({"height": PEOPLE["height"]}, SEXES, model="naive")
    assert joints(classifier, {"height": 6})["male"] == near(1.578883 / 2)


def test_the_odds_of_female_are_the_explanations_score():
    explanation = fit(PEOPLE, SEXES, model="naive").explain({"height": 6, "weight": 130, "foot": 8})
    assert (explanation.label, round(np.exp(explanation.score))) == ("female", 86_781)


@pytest.mark.parametrize(
    ("alpha", "expected"),
    [(0, {"是": 0.05237872, "否": 6.858424e-5}), (1, {"是": 0.02563102, "否": 7.722361e-5})],
)
def test_the_watermelon(alpha, expected):
    lines = map(str.split, MELONS.strip().splitlines())
    rows = [[*words, float(density), float(sugar)] for *words, density, sugar in lines]
    labels = ["是"] * 8 + ["否"] * 9
    classifier = fit(rows, labels, model="naive", alpha=alpha, prior_alpha=alpha)
    assert joints(classifier, rows[0]) == near(expected)


@pytest.mark.parametrize(
    ("smoothing", "expected"),
    [
        ({"alpha": 0}, {-1: 1 / 15, 1: 1 / 45}),
        ({"alpha": 1, "prior_alpha": 1}, {-1: 28 / 459, 1: 5 / 153}),
        ({}, {-1: 6 / 15 * 3 / 9 * 4 / 9, 1: 9 / 15 * 4 / 12 * 2 / 12}),
    ],
)
def test_li_hang(smoothing, expected):
    table = {"X1": [1] * 5 + [2] * 5 + [3] * 5, "X2": list("SMMSSSMMLLLMMLL")}
    labels = [-1, -1, 1, 1, -1, -1, -1, 1, 1, 1, 1, 1, 1, 1, -1]
    classifier = fit(table, labels, model="naive", columns={"X1": "category"}, **smoothing)
    assert joints(classifier, {"X1": 2, "X2": "S"}) == near(expected)
    assert classifier.predict([{"X1": 2, "X2": "S"}]).tolist() == [-1]


@pytest.mark.parametrize("weighted", [False, True])
def test_numbers_give_gaussian_nbs_joints(weighted):
    generator = np.random.default_rng(0)
    y = generator.integers(3, size=400)
    X = generator.normal(y[:, None], 1 + y[:, None], (400, 5)) * [1, 10, 0.1, 1000, 1]
    weights = generator.integers(1, 5, size=400) if weighted else None
    ours = fit(X, y, weights, model="naive", ddof=0)
    theirs = GaussianNB(var_smoothing=0).fit(X, y, weights)
    np.testing.assert_allclose(
        ours.predict_joint_log_proba(X), theirs.predict_joint_log_proba(X), rtol=1e-6
    )


@pytest.mark.parametrize("alpha", [1, 0.3])
@pytest.mark.parametrize("prior", [None, [0.7, 0.2, 0.1]])
def test_categories_give_categorical_nbs_joints(alpha, prior):
    generator = np.random.default_rng(0)
    y = generator.integers(3, size=400)
    X = generator.binomial([1, 2, 3, 5], 0.3 + 0.2 * y[:, None])
    kinds = dict.fromkeys(range(4), "category")
    ours = fit(X, y, model="naive", columns=kinds, alpha=alpha, class_prior=prior)
    theirs = CategoricalNB(alpha=alpha, class_prior=prior).fit(X, y)
    np.testing.assert_allclose(
        ours.predict_joint_log_proba(X), theirs.predict_joint_log_proba(X), rtol=1e-6
    )


def test_a_gap_does_not_bend_a_normal_curve():
    table, labels = {"x": [1, 2, 6, None, 10, 11, 15, None]}, list("aaaabbbb")
    odds = np.diff(fit(table, labels, model="naive").predict_log_proba({"x": [5]})[0])
    assert odds == pytest.approx(np.diff(stats.norm.logpdf(5, [3, 12], np.sqrt(7))))
