import pytest
from hypothesis import HealthCheck, settings

from tallybayes.core import kernels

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
