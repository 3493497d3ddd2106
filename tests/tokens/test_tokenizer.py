from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.tokens import packing
from tallybayes.tokens.characters import CODE
from tallybayes.tokens.features import trace
from tallybayes.tokens.tokenizer import Tokenizer
from tests import reference
from tests.support import any_texts, plain_kernels, tricky_texts


def tokens(text, name="auto", min_length=1, stop_words=None):
    tokenizer = Tokenizer.checked(name, min_length, stop_words)
    found, _ = trace(tokenizer.pack([text]), tokenizer.rules)
    spans = zip(found.starts, found.ends, strict=True)
    return ["".join(map(chr, found.letters[start:end] & CODE)) for start, end in spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t stop, 'ever'", ["don't", "stop", ",", "'", "ever", "'"]),
        ("这把伞很结实", list("这把伞很结实")),
        ("不 好", ["不", "好"]),
        ("ＡＢＣ１２３，iPhone很好", ["abc123", ",", "iphone", "很", "好"]),
        ("ｶﾞラーメン", ["ガ", "ラ", "ー", "メ", "ン"]),
        ("cafe\u0301 CAFÉ ﬁne…", ["café", "café", "fine", ".", ".", "."]),
        ("한국어 snake_case हिन्दी", ["한국어", "snake_case", "हिन्दी"]),
        ("ΟΔΟΣ οδος", ["οδοσ", "οδοσ"]),
        ("vi\u00ada\u200dgra ❤\ufe0flove", ["viagra", "❤", "love"]),
        ("a\0b\ud800c", ["a", "\0", "b", "\ud800", "c"]),
        ("ends in nul\0", ["ends", "in", "nul", "\0"]),
        (" \t\n\u3000", []),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected


def test_options_choose_and_drop_tokens():
    assert tokens("很 喜欢 e-mail!", "whitespace") == ["很", "喜欢", "e-mail!"]
    assert tokens("我们喜欢北京", "jieba") == ["我们", "喜欢", "北京"]
    assert tokens("a big 猫!", min_length=2) == ["big", "猫"]
    assert tokens("很 喜欢", "whitespace", min_length=2) == ["喜欢"]
    assert tokens("我和我们 THE end", stop_words=["我们", "The", ""]) == ["我", "和", "end"]


@given(tricky_texts)
def test_tokens_follow_the_documented_rules(text):
    assert tokens(text) == reference.tokens(text)


@given(st.lists(tricky_texts, min_size=1, max_size=5))
def test_texts_share_a_key_exactly_where_they_share_a_feature(texts):
    keys, offsets = Tokenizer().features(texts)
    found = [row.tolist() for row in np.split(keys, offsets[1:-1])]
    for keys, text in zip(found, texts, strict=True):
        assert len(keys) == len(reference.features(text))
        shared = reference.features(text) & reference.features(texts[0])
        assert len(set(keys) & set(found[0])) == len(shared)


@given(
    st.lists(any_texts, max_size=4),
    st.sampled_from([Tokenizer(), Tokenizer("whitespace", 2, ("not a", "好"))]),
)
def test_plain_and_compiled_kernels_give_the_same_keys(texts, tokenizer):
    compiled = tokenizer.features(texts)
    with plain_kernels():
        plain = tokenizer.features(texts)
    assert all(map(np.array_equal, compiled, plain))


def test_keys_never_change_since_model_files_hold_them():
    assert [f"{key:016x}" for key in Tokenizer().features(["Hello 好"]).keys] == [
        "733dfee264046ba9",
        "689ada3255be6ba9",
        "16d340eb94ec8090",
        "96e62e2ebcfd6dc0",
        "31b76c4aec696dc0",
        "afe731950c2cfd93",
        "6491d01f9ac8fd93",
    ]


@given(any_texts, st.sampled_from(["auto", "whitespace", "jieba"]))
def test_every_feature_is_located_inside_the_text(text, name):
    (keys, _), starts, ends = Tokenizer(name).locate(text)
    assert set(keys) == set(Tokenizer(name).features([text]).keys)
    assert ((starts >= 0) & (starts < ends) & (ends <= len(text))).all()


def test_features_are_located_as_written_after_characters_that_change_length():
    text = "ﬁ… Cafe\u0301 ＧＯＯＤ"
    _, starts, ends = Tokenizer().locate(text)
    written = {text[start:end] for start, end in zip(starts, ends, strict=True)}
    assert written == {
        "ﬁ",
        "ﬁ…",
        "…",
        "… Cafe\u0301",
        "Cafe\u0301",
        "Cafe\u0301 ＧＯＯＤ",
        "ＧＯＯＤ",
    }


@given(st.lists(any_texts, max_size=12).map(" ".join))
def test_a_long_text_is_normalised_by_stretches_to_the_same_features(text):
    def keys():
        return Tokenizer.checked("auto", 1, None).features([text]).keys.tolist()

    whole = keys()
    with mock.patch.multiple(packing, _STRETCH=1, _FEW_STRETCHES=1):
        assert keys() == whole
