import gc

import pytest
from hypothesis import HealthCheck, settings

from tallybayes.core import kernels
from tests import browser as chromium

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def compiled_kernels():
    """Tests run on machine code, unless they ask for `plain_kernels`."""
    kernels._Process.compiles = True


@pytest.fixture(autouse=True)
def thawed():
    """Commands that stay freeze the heap, and Hypothesis then takes its own objects for garbage."""
    yield
    gc.unfreeze()


@pytest.fixture(scope="module")
def browser():
    """One for each module: its threads would trouble later tests that fork."""
    with chromium.start() as driver:
        yield driver
