import gzip
import mailbox
import zlib

import pytest

from tallybayes.sources import mailboxes
from tallybayes.sources.mailboxes import find_files
from tests.mail.support import ham, message


def read(*paths):
    return [mail for file in find_files(list(map(str, paths))) for mail in file.messages()]


@pytest.mark.parametrize("block", [7, 1000, 1 << 20])
@pytest.mark.parametrize(
    "change", [bytes, gzip.compress, lambda data: data.replace(b"\n", b"\r\n")]
)
def test_an_mbox_written_by_the_standard_library_gives_its_messages(
    tmp_path, monkeypatch, block, change
):
    monkeypatch.setattr(mailboxes, "_BLOCK_BYTES", block)
    messages = [*map(ham, range(20)), message("\nFrom here on\nNote: quoted"), b"a bare body\n"]
    box = mailbox.mbox(path := tmp_path / "box")
    for raw in messages:
        box.add(raw)
    box.close()
    path.write_bytes(change(path.read_bytes()))
    found = read(path)
    assert [mail.place for mail in found] == list(range(22))
    assert [mail.raw.replace(b"\r", b"").split(b"\n", 1)[1].strip() for mail in found] == [
        raw.strip() for raw in messages
    ]


def test_an_unquoted_from_in_a_body_starts_no_message(tmp_path):
    (path := tmp_path / "box").write_bytes(
        b"From a Mon Jan 1 10:00:00 2024\n"
        + message("Hi\n\nFrom our site:\nhttp://example.org/\n\nFrom me\nNote: x")
    )
    assert len(read(path)) == 1


def test_a_maildir_gives_its_own_messages_and_not_those_of_its_junk_folder(tmp_path):
    inbox = mailbox.Maildir(tmp_path / "Maildir")
    inbox.add(ham(0))
    inbox.add_folder("Junk").add(ham(1))
    for name in ("tmp/half-written", "dovecot-uidlist", "cur/1:2,S"):
        (tmp_path / "Maildir" / name).write_bytes(ham(len(name)))
    assert [mail.raw for mail in read(tmp_path / "Maildir")] == [ham(9), ham(0)]
    assert [mail.raw for mail in read(tmp_path / "Maildir" / ".Junk")] == [ham(1)]


def test_a_folder_is_read_in_order_past_what_is_no_message(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    for name, data in {
        "b": ham(1),
        "a": ham(0),
        "sub/c": ham(2),
        "empty": b"",
        ".DS_Store": b"x",
        "bad.gz": b"\x1f\x8bx",
    }.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to("self")
    (tmp_path / "gone").symlink_to("nowhere")
    assert [mail.raw for mail in read(tmp_path)] == [ham(0), ham(1), ham(2)]
    assert caplog.text.count("could not be read") == 3


@pytest.mark.parametrize("block", [1000, 1 << 20])
@pytest.mark.parametrize("whole", [0, 1, 30])
def test_a_gzip_file_that_is_cut_short_gives_its_whole_messages(
    tmp_path, monkeypatch, caplog, block, whole
):
    monkeypatch.setattr(mailboxes, "_BLOCK_BYTES", block)
    messages = [b"From a Mon Jan 1 10:00:00 2024\n%s\n\n" % ham(n) for n in range(whole + 1)]
    packer = zlib.compressobj(wbits=31)
    (path := tmp_path / "box.gz").write_bytes(
        packer.compress(b"".join(messages)[:-20]) + packer.flush(zlib.Z_SYNC_FLUSH)
    )
    assert [mail.raw for mail in read(path)] == messages[:whole]
    assert caplog.text.count("box.gz: could not be read") == 1
