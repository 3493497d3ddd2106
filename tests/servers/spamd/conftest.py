import pytest

from tests.mail.support import trained
from tests.servers.spamd.support import serving


@pytest.fixture
def store(tmp_path):
    return trained(tmp_path / "mail.db")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so a test that changes its store changes it back."""
    with serving(trained(tmp_path_factory.mktemp("spamd") / "mail.db"), "--allow-learn") as running:
        yield running
