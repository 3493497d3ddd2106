import pytest

from tallybayes.mail import MailFilter
from tests.mail.support import trained


@pytest.fixture
def store(tmp_path):
    return trained(tmp_path / "mail.db")


@pytest.fixture
def mail(store):
    with MailFilter(store) as opened:
        yield opened
