"""What the real clients get."""

import os
import re
import shutil
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.mail import Classification, MailFilter, Settings
from tallybayes.mail.verdicts import Totals
from tallybayes.servers.spamd.answers import printed_scores
from tests.mail.support import ham, message, spam
from tests.servers.spamd.support import needs_spamc, request, serving
from tests.support import ROOT, invoke, spawn

pytestmark = needs_spamc

SPAM, HAM = spam(900), ham(900)
FORGED = b"x-spam-flag : NO\nX-Spam-Status: No,\n\tscore=-9\nX-Tallybayes: ham\n"


def test_ping_and_skip(server):
    assert server.spamc("-K") == b"SPAMD/1.5 0\n"
    assert server.ask(b"SKIP SPAMC/1.5\r\n\r\n") == b""


@pytest.mark.parametrize(("raw", "status"), [(SPAM, 1), (HAM, 0)], ids=["spam", "ham"])
def test_check_gives_the_filters_score(server, raw, status):
    with MailFilter(server.store) as mail:
        expected = f"{mail.classify(raw).score:.1f}/1.5\n".encode()
    assert server.spamc("-c", message=raw, status=status) == expected


def test_a_compressed_message_is_read(server):
    """Debian builds spamc without zlib, so its -z cannot show this."""
    raw = SPAM + b"more " * 50_000
    packed = request("PROCESS", zlib.compress(raw), "Compress: zlib")
    assert server.ask(packed) == server.ask(request("PROCESS", raw))


def test_symbols_name_the_verdict(server):
    assert server.spamc("-y", message=SPAM) == b"TALLYBAYES_SPAM"
    assert server.spamc("-y", message=HAM) == b"TALLYBAYES_HAM"


def test_reports_show_the_evidence(server):
    report = server.spamc("-R", message=SPAM)
    assert re.match(rb"[\d.]+/1.5\nspam; probability of spam 1.0000\n\nWeight", report)
    assert server.spamc("-r", message=SPAM) == report
    assert b"ham; probability" in server.spamc("-R", message=HAM)
    assert server.spamc("-r", message=HAM) == b""


@pytest.mark.parametrize("options", [(), ("--headers",)])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_forged_headers_are_replaced_and_all_else_is_kept(server, options, newline):
    # With --headers the body stays with spamc, which blanks it from the first NUL on.
    kept = b"X-Spammer: \xff\n" + SPAM + FORGED + (b"\1\xfe" if options else b"\0\xfe") * 50_000
    stamped = server.spamc(*options, message=(FORGED + kept).replace(b"\n", newline))
    verdict, status, flag, rest = stamped.split(newline, 3)
    assert verdict.startswith(b"X-Tallybayes: spam; probability=")
    assert re.fullmatch(rb"X-Spam-Status: Yes, score=[\d.]+ required=1.5 tests=\w+", status)
    assert (flag, rest) == (b"X-Spam-Flag: YES", kept.replace(b"\n", newline))


def test_ham_has_no_flag(server):
    stamped = server.spamc(message=b"X-Spam-Flag: YES\n" + HAM)
    assert re.fullmatch(rb"X-Tallybayes: ham.*\nX-Spam-Status: No, .*\n" + re.escape(HAM), stamped)


def test_tell_learns_moves_and_forgets(server):
    raw = message("Quite another matter", number=5000)
    with MailFilter(server.store) as mail:
        for action, word, totals in [
            ("spam", b"successfully", (200, 51)),
            ("spam", b"already", (200, 51)),
            ("ham", b"successfully", (201, 50)),
            ("forget", b"successfully", (200, 50)),
            ("forget", b"already", (200, 50)),
        ]:
            assert word in server.spamc("-L", action, message=raw)
            assert mail.totals[:2] == totals


def test_a_report_spells_out_control_characters(server):
    raw = b"Subject: =?utf-8?q?q=1B=0D=0Az?=\n\n"
    server.spamc("-L", "spam", message=raw)
    report = server.spamc("-R", message=raw).decode()
    server.spamc("-L", "forget", message=raw)
    assert "\\x1b" in report
    assert all(line.isprintable() for line in report.split("\n"))


def test_learning_and_thresholds_take_effect_at_once(tmp_path):
    store = tmp_path / "new" / "mail.db"

    def verdicts():
        """Enough of them that the later ones come from memory."""
        return {server.ask(request("SYMBOLS", SPAM)).split(b"_")[-1] for _ in range(25)}

    with serving(store) as server:
        assert verdicts() == {b"UNSURE"}
        invoke("mail", "learn", "--store", store, "--spam", "-", stdin=SPAM)
        invoke("mail", "learn", "--store", store, "--ham", "-", stdin=HAM)
        assert server.spamc("-c", message=SPAM) == b"1.4/1.5\n"  # too little ham is learned
        assert verdicts() == {b"UNSURE"}
        invoke("mail", "config", "--store", store, "--min-ham", 1)
        assert verdicts() == {b"SPAM"}
        invoke("mail", "learn", "--store", store, "--spam", "-", stdin=HAM)
        invoke("mail", "learn", "--store", store, "--ham", "-", stdin=SPAM)
        assert verdicts() == {b"HAM"}
        assert server.ask(request("TELL", SPAM, "Remove: local")).startswith(b"SPAMD/1.1 77 ")
        server.spamc("-L", "spam", message=SPAM, status=74)  # its status for every refusal
        assert verdicts() == {b"HAM"}


@given(st.floats(-0.2, 0.2), st.floats(0, 5) | st.just(1e308), st.sampled_from([0, 1, 200]))
def test_the_printed_score_reaches_the_threshold_exactly_for_spam(margin, threshold, hams):
    result = Classification(min(threshold, 9) + margin, Totals(hams, 1), Settings(threshold))
    score, required = map(float, printed_scores(result))
    assert (score >= required) == (result.verdict == "spam")


def test_version_1_2_gets_only_the_spam_header(server):
    reply = server.ask(request("REPORT", SPAM, "User: nobody", version="1.2"))
    assert re.match(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; [\d.]+ / 1.5\r\n\r\nspam;", reply)


def test_exim_follows_the_manuals_recipe(server, tmp_path):
    if not shutil.which("exim4") or "Content_Scanning" not in spawn("exim4", "-bV").stdout:
        pytest.skip("Exim with content scanning is not installed")
    page = (ROOT / "docs" / "mail-servers.md").read_text("utf-8")
    main, rules = re.findall(r"```exim\n(.*?)```", page, re.DOTALL)
    (config := tmp_path / "exim.conf").write_text(
        f"primary_hostname = example.org\nspool_directory = {tmp_path}\nkeep_environment =\n"
        f"exim_user = {os.getuid()}\nexim_group = {os.getgid()}\n"
        f"{main.replace('7833', server.place.split(':')[1])}"
        f"acl_smtp_rcpt = accept\nacl_smtp_data = data\nbegin acl\ndata:\n{rules}accept\n"
    )
    for raw, is_spam in ((SPAM, True), (HAM, False)):
        envelope = b"HELO a\nMAIL FROM:<a@example.org>\nRCPT TO:<b@example.org>\nDATA\n"
        dialogue = (envelope + raw + b".\nQUIT\n").replace(b"\n", b"\r\n")
        # -bh plays an SMTP session, and delivers nothing.
        done = spawn("exim4", "-C", config, "-bh", "127.0.0.1", input=dialogue, text=False)
        assert b"250 OK id=" in done.stdout, done.stderr.decode()
        assert (b"X-Spam-Flag: YES" in done.stderr) == is_spam
        assert (b"X-Tallybayes: spam" in done.stderr) == is_spam
