import shutil
from contextlib import ExitStack
from functools import cache

import pytest

from tallybayes.mail.imap import running
from tests.mail.imap import dovecot
from tests.mail.imap.mailbox import Mailbox
from tests.mail.support import trained

_CAPABILITIES = {"full": "", "no MOVE": "IMAP4rev1 UIDPLUS", "bare": "IMAP4rev1"}


@pytest.fixture(scope="session")
def server_of():
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(dovecot.running(_CAPABILITIES[kind])))


@pytest.fixture(scope="session")
def trained_store(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("imap") / "mail.db")


@pytest.fixture
def box(request, server_of, trained_store, tmp_path, monkeypatch):
    """An empty mailbox and a trained store. A parameter chooses the kind of server."""
    monkeypatch.setenv("TALLYBAYES_IMAP_PASSWORD", dovecot.PASSWORD)
    monkeypatch.setattr(running, "_FIRST_PAUSE", 0.001)
    store = shutil.copy(trained_store, tmp_path / "mail.db")
    mailbox = Mailbox(server_of(getattr(request, "param", "full")), store)
    yield mailbox
    mailbox.client.logout()
