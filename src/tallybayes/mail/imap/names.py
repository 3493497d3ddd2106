"""Finding the Inbox and Junk among a user's folders."""

from collections.abc import Iterator
from contextlib import suppress

from imapclient import IMAPClient, imap_utf7

from tallybayes.core.errors import Error

# The likelier first.
_JUNK_NAMES = (
    *("junk", "spam", "junk e-mail", "junk email", "junk mail", "bulk mail", "bulk"),
    *("垃圾邮件", "垃圾郵件", "垃圾信件", "垃圾信件匣", "迷惑メール"),
    *("spamverdacht", "courrier indésirable", "correo no deseado"),
)
# 垃圾箱 is left out: it is Junk with some providers, and Trash with others.


def find_folders(client: IMAPClient, inbox: str, junk: str | None) -> tuple[str, str]:
    """Their names, as the server spells them."""
    names, marked, usual = [], [], {}
    for flags, delimiter, name in _folders(client):
        attributes = {flag.lower() for flag in flags}
        if attributes & {b"\\noselect", b"\\nonexistent"}:
            continue
        names.append(name)
        if b"\\junk" in attributes:
            marked.append(name)
        elif b"\\trash" not in attributes:
            # Some servers keep all folders under INBOX. Any deeper one may be someone else's.
            usual[name.lower().removeprefix(f"inbox{(delimiter or b'').decode()}")] = name
    if junk is None:
        found = sorted(marked, key=len) + [usual[name] for name in _JUNK_NAMES if name in usual]
        if not found:
            raise Error(f"no Junk folder was found: give --junk one of {', '.join(names)}")
        junk = found[0]
    inbox, junk = _spelled(inbox, names), _spelled(junk, names)
    if inbox == junk:
        raise Error(f"{inbox} cannot be both the Inbox and Junk")
    return inbox, junk


def _folders(client: IMAPClient) -> Iterator[tuple[tuple[bytes, ...], bytes | None, str]]:
    """Without those whose names are wrongly encoded, one of which would fail the whole list."""
    client.folder_encode = False
    try:
        listed = client.list_folders()
    finally:
        client.folder_encode = True
    for flags, delimiter, name in listed:
        with suppress(UnicodeError):
            # IMAPClient reads a folder that is called NIL as None.
            yield flags, delimiter, "NIL" if name is None else imap_utf7.decode(name)


def _spelled(wanted: str, names: list[str]) -> str:
    for name in names:
        if name == wanted or name.upper() == wanted.upper() == "INBOX":
            return name
    raise Error(f"there is no folder {wanted}, only {', '.join(names)}")
