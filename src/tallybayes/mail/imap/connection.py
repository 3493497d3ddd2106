"""A verified connection that is logged in, and whose failures are one line."""

import logging
import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import (
    IMAPClientAbortError,
    IMAPClientError,
    IMAPClientReadOnlyError,
    LoginError,
)

from tallybayes import __version__
from tallybayes.core.errors import Error
from tallybayes.mail.imap.errors import Disrupted, Setback

_SECONDS_OF_SILENCE = 120
# Codes of RFC 5530 with which a server refuses something only for now.
_PASSING_REFUSAL = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG|EXPUNGEISSUED)\]")
_NEEDS_QUOTES = re.compile(r'[ (){%*"\\]')

# It would trace all that is sent, and hides only some forms of a password.
logging.getLogger("imapclient.imaplib").disabled = True


class Account(NamedTuple):
    host: str
    port: int
    user: str
    secret: Callable[[], str]  # asked at each connection, since tokens expire
    auth: str = "password"  # or "xoauth2" or "oauthbearer"
    starttls: bool = False
    ca_file: str | None = None


@contextmanager
def connected(account: Account) -> Iterator[IMAPClient]:
    context, secret = _tls_context(account.ca_file), account.secret()
    with _explained(account.host, "cannot connect", Setback):
        client = IMAPClient(
            account.host,
            account.port,
            ssl=not account.starttls,
            ssl_context=context,
            timeout=_SECONDS_OF_SILENCE,
        )
    client.normalise_times = False
    try:
        with _explained(account.host, "the connection was lost", Disrupted):
            if account.starttls:
                if not client.has_capability("STARTTLS"):
                    raise Error(f"{account.host}: the server does not offer STARTTLS")
                client.starttls(context)
            _log_in(client, account, secret)
            if client.has_capability("ID"):  # some providers open no folder for a nameless client
                client.id_({"name": "tallybayes", "version": __version__})
            yield client
        # Never CLOSE, which would expunge all that the user has marked as deleted.
        with suppress(OSError, IMAPClientError):
            client.logout()
    finally:
        with suppress(OSError):
            client.shutdown()


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise Error(f"{ca_file}: it holds no certificate in PEM form") from None
    except OSError as error:
        raise Error(f"{ca_file}: {error.strerror}") from None


@contextmanager
def _explained(host: str, trouble: str, kind: type[Setback]) -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise Setback(f"{host}: its certificate is not trusted: {error.verify_message}") from None
    except IMAPClientReadOnlyError as error:  # a kind of abort, though the connection is sound
        raise Setback(f"{host}: {error}") from None
    except (OSError, IMAPClientAbortError, UnicodeError) as error:
        if getattr(error, "filename", None):
            raise  # a file's fault, and not the network's
        if getattr(error, "reason", None) == "WRONG_VERSION_NUMBER":
            raise Error(f"{host}: this port does not begin with TLS: try --starttls") from None
        raise kind(f"{host}: {trouble}: {getattr(error, 'strerror', None) or error}") from None
    except IMAPClientError as error:
        is_passing = _PASSING_REFUSAL.search(str(error))
        raise (kind if is_passing else Setback)(f"{host}: {error}") from None


def _log_in(client: IMAPClient, account: Account, secret: str) -> None:
    host, user, mechanism = account.host, account.user, account.auth.upper()
    if account.auth == "password":
        # PLAIN takes any characters, and LOGIN only ASCII.
        log_in = (
            client.plain_login
            if client.has_capability("AUTH=PLAIN")
            else partial(_use_login, client)
        )
    elif client.has_capability(f"AUTH={mechanism}"):
        log_in = client.oauth2_login if mechanism == "XOAUTH2" else client.oauthbearer_login
    else:
        raise Error(f"{host}: the server does not offer {mechanism}")
    try:
        log_in(user, secret)
    except UnicodeError:
        raise Error(f"{host}: the server takes only ASCII names and passwords") from None
    except LoginError as error:
        # The server's words are not passed on, since they may quote what it was sent.
        if isinstance(error.__context__, IMAPClientAbortError):
            raise Disrupted(f"{host}: the connection was lost while logging in") from None
        if code := _PASSING_REFUSAL.search(str(error)):
            raise Setback(f"{host}: the server takes no login for now ({code[1]})") from None
        what = "password" if account.auth == "password" else "token"
        raise Error(f"{host}: the server refused the {what} of {user}") from None


def _use_login(client: IMAPClient, user: str, secret: str) -> None:
    """imaplib quotes the password, but not the name."""
    is_quoted = len(user) > 1 and user[0] == user[-1] == '"'
    if _NEEDS_QUOTES.search(user) and not is_quoted:
        user = '"{}"'.format(user.replace("\\", "\\\\").replace('"', '\\"'))
    client.login(user, secret)
