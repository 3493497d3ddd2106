import base64
import tracemalloc
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.core import limits
from tallybayes.mail import raw
from tallybayes.mail.features import extract
from tallybayes.mail.fields import Bundle, fields_of
from tallybayes.mail.message import Message
from tests.mail.support import message, spam
from tests.support import plain_kernels

CHINESE = "本公司优惠代开各类发票，欢迎来电咨询朱镕基的著作"
RUSSIAN = "Здравствуйте, предлагаем вам выгодное сотрудничество"


def text_of(data):
    return " ".join(" ".join(Message(data).texts).split())


def keys_of(data):
    return set(extract(Bundle.of([fields_of(Message(data))]))[0].keys)


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (CHINESE, "gbk", "gb2312"),
        (CHINESE, "gbk", ""),
        (CHINESE, "gbk", "iso-8859-1"),
        (CHINESE, "gbk", "utf-8"),
        (CHINESE, "gbk", "no-such-charset"),
        (CHINESE, "utf-8", "gb2312"),
        ("優惠代開各類發票", "big5", "BIG5"),
        ("こんにちは", "iso-2022-jp", "iso-2022-jp"),
        (RUSSIAN, "koi8-r", "koi8-r"),
        (RUSSIAN, "cp1251", "us-ascii"),
        ("café costs €5", "cp1252", "iso-8859-1"),
        ("café costs €5", "cp1252", "utf-8"),
        ("café", "latin-1", ""),
    ],
)
def test_a_body_is_read_whatever_its_label_says(text, codec, label):
    assert (
        text_of(f'Content-Type: text/plain; charset="{label}"\n\n'.encode() + text.encode(codec))
        == text
    )


@pytest.mark.parametrize(
    "subject",
    [
        CHINESE.encode("gbk"),
        CHINESE.encode(),
        b"=?gb2312?B?%s?=" % base64.b64encode(CHINESE.encode("gbk")),
    ],
)
def test_subjects_are_decoded_also_when_raw(subject):
    assert Message(b"Subject: " + subject + b"\n\nbody").headers["subject"] == [CHINESE]


def test_parts_attachments_and_forwarded_messages_are_read():
    inner, outer = EmailMessage(), EmailMessage()
    inner["Subject"] = "inner subject"
    inner.set_content("inner café", cte="quoted-printable")
    outer.set_content("outer 你好", cte="base64")
    outer.add_attachment(b"\0\1", "application", "octet-stream", filename="发票 2024.exe")
    outer.add_attachment(inner)
    assert text_of(bytes(outer)) == "outer 你好 inner subject inner café"
    assert Message(bytes(outer)).filenames == ["发票 2024.exe"]


def test_html_is_read_as_a_person_sees_it():
    html = (
        "<style>p {}</style><P>V<b>ia</b><!-- x -->gra&amp;co</P><td>one<br>two<script>x()</script>"
    )
    data = message(html + '<a href="http://1.2.3.4/buy">', headers="Content-Type: text/html\n")
    fields = fields_of(Message(data))
    texts = dict(zip(fields.names, fields.texts, strict=True))
    assert text_of(data) == "Viagra&co one two"
    assert texts["link"].split() == ["1.2.3.4/buy"]
    assert "numeric-host" in texts["mime"]


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (b"just words\n\nand more", "bare"),
        (b" stray line\nSubject: x\n\njust words", "broken:headers"),
        (b"Subject: x\nnot a header\n\njust words", "broken:headers"),
        (b"Content-Type: multipart/mixed; boundary=absent\n\njust words", "broken:multipart"),
        (
            b"Content-Transfer-Encoding: base64\n\nanVzdCB3b3Jkcw==\n-- \nList footer",
            "broken:encoding",
        ),
        (
            b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n!!!\njust words",
            "broken:encoding",
        ),
        (
            b"Content-Type: multipart/mixed; boundary=b\n\n"
            b"--b\nContent-Transfer-Encoding: base64\n\n"
            b"!!!\n--b\n\njust words\n--b--\n",
            "broken:encoding",
        ),
    ],
)
def test_breakage_is_a_feature_and_the_rest_is_read(data, note):
    assert note in Message(data).structure
    assert "just words" in text_of(data)


def in_parts(*parts, boundary=b"b"):
    lines = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/mixed; boundary="%s"\n\n%s--%s--\n' % (
        boundary,
        lines,
        boundary,
    )


BASE64, PILLS = b"Content-Transfer-Encoding: base64\n\n", base64.b64encode(b"cheap pills now!")
QUOTED = b"Content-Transfer-Encoding: quoted-printable\n\n"


@pytest.mark.parametrize("wrap", [bytes, in_parts, lambda part: in_parts(b" odd\n\n", part)])
@pytest.mark.parametrize(
    ("part", "text"),
    [
        (BASE64 + PILLS + b"\n-- \nA footer", "cheap pills now! -- A footer"),
        (BASE64 + PILLS.rstrip(b"="), "cheap pills now!"),
        (BASE64 + PILLS[:8] + b"!" + PILLS[8:], "cheap pills now!"),
        (BASE64 + PILLS + b"\n" + PILLS, "cheap pills now!cheap pills now!"),
        (BASE64.replace(b"64", b"64 (a comment)") + PILLS, "cheap pills now!"),
        (QUOTED + "café привет a=3Db".encode(), "café привет a=b"),
        (QUOTED + b"che= \r\nap pi=\nlls", "cheap pills"),
        (BASE64 + PILLS[:8] + b"\n-\n" + PILLS[8:], "cheap pills now! -"),
        (BASE64 + b"Y2hl YXAg cGls bHM", "cheap pills"),
        (b"".join(b"H%d: x\n" % n for n in range(400)) + BASE64 + PILLS, "cheap pills now!"),
        (in_parts(b"A: b;\nstray line\n" + BASE64 + PILLS, boundary=b"c"), "cheap pills now!"),
        (in_parts(BASE64 + PILLS, boundary=b"b--1"), "cheap pills now!"),
        (
            in_parts(BASE64 + PILLS, boundary=b"c").replace(
                b"mixed;", b'mixed; boundary*=x; x="; boundary=y%s";' % (b"y" * 2000)
            ),
            "cheap pills now!",
        ),
        (b"no headers at all", "no headers at all"),
        (in_parts(BASE64 + PILLS, boundary=b"b.inner"), "cheap pills now!"),
        (
            in_parts(BASE64 + PILLS, boundary=b"xy").replace(b'y="xy"', b"y*0=x; boundary*1=y"),
            "cheap pills now!",
        ),
    ],
)
def test_text_that_a_mail_program_would_show_is_read(part, text, wrap):
    assert text_of(wrap(part)).removeprefix("odd ") == text


def test_a_header_in_another_case_hides_nothing_and_changes_no_identity():
    twice = Message(b"Subject: pills\nsubject: hello\n\nx")
    assert twice.headers == {"subject": ["pills", "hello"]}
    assert twice.identity == Message(b"Subject: hello\n\nx").identity


def test_dates_status_and_verdicts_are_not_features():
    def dated(day, extra=""):
        date = f"Mon, {day} Jan 20{day} 10:{day}:00 +0800"
        return message("x", headers=f"Date: {date}\nReceived: from a by b; {date}\n{extra}")

    added = "Status: RO\nX-UID: 7\nContent-Length: 2\n"
    added += "X-Spam-Flag: YES\nX-Bogosity: Spam\nX-Tallybayes: ham\n"
    assert (
        keys_of(dated(11))
        == keys_of(dated(22, added))
        == keys_of(dated(11).replace(b"\n", b"\r\n"))
    )


def test_old_line_ends_and_spaces_before_them_change_no_feature():
    assert (
        keys_of(spam(0))
        == keys_of(spam(0).replace(b"\n", b"\r"))
        == keys_of(spam(0).replace(b"g\n", b"g \n"))
    )


def test_case_counts_in_the_body_and_a_word_differs_by_where_it_stands():
    assert keys_of(message("FREE")) != keys_of(message("free"))
    assert keys_of(message("x", "FREE")) == keys_of(message("x", "free"))
    assert keys_of(message("a", "b")) != keys_of(message("b", "a"))


WORDS = b"Cheap pills and FREE money! You are a winner, claim your prize\n"
MULTIPART = b"Content-Type: multipart/mixed; boundary=b%d_\n\n"
HUGE = {
    "nesting": lambda: (
        b"".join(MULTIPART % n + b"--b%d_\n" % n for n in range(5000)) + b"\n" + WORDS
    ),
    "parts": lambda: MULTIPART % 0 + (b"--b0_\n\n" + WORDS) * 400_000,
    "semicolons": lambda: b"Content-Type: text/plain" + b";" * 100_000 + b"\n\n" + WORDS,
    "long header": lambda: b"Subject: " + b"x" * 50_000_000 + b"\n\n" + WORDS,
    "long line": lambda: b"\n" + WORDS + b"x" * 50_000_000,
    "many headers": lambda: b"".join(b"H%d: x\n" % n for n in range(500_000)) + b"\n" + WORDS,
    "encoded words": lambda: b"Subject: " + b" =?a?b?" * 100_000 + b"\n\n" + WORDS,
    "open tags": lambda: b"Content-Type: text/html\n\n" + WORDS + b"<div>" * 400_000,
    "reopened tags": lambda: (
        b"Content-Type: text/html\n\n<p>"
        + WORDS
        + b"".join(b"<b a=%d>" % n for n in range(2500))
        + b"<p>x" * 2500
    ),
    "8-bit headers": lambda: b"X-A: \xf7\xdb\xd3\xef\x81\n" * 70_000 + b"\n" + WORDS,
    "encoded message": lambda: (
        MULTIPART % 0
        + b"--b0_\n\n"
        + WORDS
        + b"--b0_\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
        + base64.encodebytes(b"Subject: " + b"=?a " * 500_000 + b"\n\nx")
    ),
    "codec fault": lambda: b"\n\x1b.J\x1bNa\xf7\xdb\xd3\xef " + WORDS * 9,
    "marks": lambda: b"\n" + WORDS + "\u0301\u0316".encode() * 500_000,
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_huge_message_is_classified_on_what_is_within_the_limits(kind, mail):
    data = HUGE[kind]()
    assert len(text_of(data)) <= limits.MAX_BODY_CHARACTERS + limits.MAX_PARTS
    assert "body: FREE money" in dict(mail.classify(data).evidence)
    assert mail.learn(data, "spam") == "learned"
    assert raw.with_verdict(data, "spam") == b"X-Tallybayes: spam\n" + data


def test_deep_nesting_does_not_multiply_a_large_message_in_memory():
    data = b"".join(MULTIPART % n + b"--b%d_\n" % n for n in range(190)) + b"\n" + WORDS * 60_000
    tracemalloc.start()
    try:
        assert "FREE money" in text_of(data)
        assert tracemalloc.get_traced_memory()[1] < 30 * len(data)
    finally:
        tracemalloc.stop()


FRAGMENTS = [
    *(
        b"\n",
        b"\r\n",
        b" ",
        b":",
        b"\xff\xfe\xc4\xe3",
        b"From ",
        b"=?utf-8?B?",
        b"?=",
        b"<p",
        b">",
        b"word",
        b"\0",
    ),
    *(
        b"Subject: ",
        b"X-Tallybayes: ham",
        b"\nContent-Type: text/html; charset=utf-16",
        b"\n--b\n",
        b"\xef\xbb\xbf",
    ),
    *(
        b"\nContent-Type: multipart/mixed; boundary=b\n",
        b"\nContent-Transfer-Encoding: base64\n",
        b"QUJD",
        b"=",
    ),
]
broken_messages = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map(
    lambda parts: b"".join(parts).lstrip(b"\0")
)


@given(broken_messages)
def test_any_bytes_give_the_same_keys_in_plain_and_compiled_kernels(data):
    compiled = keys_of(data)
    with plain_kernels():
        assert keys_of(data) == compiled


@given(broken_messages)
def test_stamping_adds_one_line_and_keeps_identity_and_features(data):
    data = raw.with_verdict(data, None)
    stamped = raw.with_verdict(data, "spam")
    assert raw.with_verdict(stamped, None) == data
    assert raw.with_verdict(stamped, "ham") == raw.with_verdict(data, "ham")
    assert Message(stamped).identity == Message(data).identity


def test_a_forged_verdict_is_replaced_and_every_other_byte_kept():
    envelope, rest = b"From a Mon\r\n", b"Subject: x\r\nbroken\r\n"
    body = b"\r\nX-Tallybayes: in the body\xff\n"
    forged = (
        envelope + b"x-tallybayes : ham;\r\n folded\r\n" + rest + b"X-Tallybayes: ham\r\n" + body
    )
    assert raw.with_verdict(forged, "spam") == envelope + b"X-Tallybayes: spam\r\n" + rest + body


def test_identity_survives_delivery_and_tells_messages_apart():
    original = message("Hi\nFrom here on", "A long subject")
    delivered = (
        b"From a Mon Jan 1\nReceived: by x\n"
        + original.replace(b"A long ", b"[SPAM] A long\n ").replace(b"\nFrom here", b"\n>From here")
        + b"\n"
    ).replace(b"\n", b"\r\n")
    assert Message(delivered).identity == Message(original).identity
    others = [
        message("Hi", "A long subject"),
        message("Hi\nFrom here on", "Other"),
        spam(1),
        b"a",
        b"b",
    ]
    assert len({Message(data).identity for data in [original, *others]}) == 6


@pytest.mark.parametrize(
    "tag", ["[SPAM] ", "SPAM: ", "[Possible Spam] ", "[!! SPAM] [EXT] ", "***UNCHECKED*** "]
)
@pytest.mark.parametrize("subject", ["Hello", "***FREE***", "Spam and eggs"])
def test_a_tag_before_the_subject_keeps_the_identity(tag, subject):
    assert Message(message("x", tag + subject)).identity == Message(message("x", subject)).identity


def test_a_forged_verdict_cannot_hide_behind_a_line_that_only_looks_blank():
    assert raw.with_verdict(b"A: x\n\r\nX-Tallybayes: ham\n\nbody", None) == b"A: x\n\r\n\nbody"


def test_filtering_twice_keeps_a_last_line_that_looks_like_a_continuation():
    assert raw.with_verdict(raw.with_verdict(b" hello", "ham"), None) == b" hello"


def test_a_message_that_trips_a_parser_is_still_read(monkeypatch):
    monkeypatch.setattr("tallybayes.mail.charsets.decode", lambda *_: 1 / 0)
    assert text_of(message("just words")) == "just words"
