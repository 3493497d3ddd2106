"""What the tests of tables share."""

import numpy as np
import pandas as pd
import pytest

import tallybayes as tb
from tests.support import ROOT

CUSTOMERS = ROOT / "examples" / "customers"
CUSTOMER_KINDS = {
    "id": "ignore",
    "age": "number",
    "plan": "category",
    "contract": "category",
    "region": "category",
    "monthly_fee": "number",
    "support_calls": "number",
    "joined": "date",
    "note": "text",
}

# The settings whose whole state is counts, so that equal models have equal files.
COUNTED = {
    "auto": {},
    "aode": {"model": "aode"},
    "tan": {"model": "tan"},
    "kdb": {"model": "kdb"},
    "bins": {"model": "naive", "numeric": "bins"},
}
SETTINGS = COUNTED | {
    "gaussian": {"model": "naive"},
    "kernel": {"model": "naive", "numeric": "kernel"},
}

every_model = pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)
counted_models = pytest.mark.parametrize("setting", COUNTED.values(), ids=COUNTED)


def fit(X, y, sample_weight=None, **parameters):
    return tb.TableClassifier(**parameters).fit(X, y, sample_weight=sample_weight)


def customers(part="train"):
    frame = pd.read_csv(CUSTOMERS / f"{part}.csv", parse_dates=["joined"])
    return frame, frame.pop("churned").to_numpy(str)


def mixed(rows=300, seed=0):
    """Two numbers and two categories, with gaps, that each tell something of three classes."""
    generator = np.random.default_rng(seed)
    codes = generator.integers(3, size=rows)

    def category(*values):
        chosen = np.where(generator.random(rows) < 0.5, codes, generator.integers(3, size=rows))
        return np.array(values)[chosen]

    frame = pd.DataFrame(
        {
            "size": np.round(generator.normal(1.5 * codes), 2),
            "age": generator.poisson(30 + 4 * codes),
            "colour": category("red", "green", "blue"),
            "shape": category("round", "flat", "long"),
        }
    )
    for name in ("size", "colour"):
        frame[name] = frame[name].mask(generator.random(rows) < 0.08)
    return frame, np.array(["a", "b", "c"])[codes]


def records(frame):
    """The rows as dicts of plain values, with None for a gap."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def assert_distributions(probabilities):
    assert np.isfinite(probabilities).all()
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def assert_agree(first, second, X, tolerance=1e-9):
    assert first.classes_.tolist() == second.classes_.tolist()
    np.testing.assert_allclose(
        first.predict_proba(X), second.predict_proba(X), atol=tolerance, equal_nan=False
    )


def notices(caplog):
    """The warnings that the library has logged."""
    return [
        record.getMessage()
        for record in caplog.records
        if record.name.startswith("tallybayes") and record.levelname == "WARNING"
    ]
