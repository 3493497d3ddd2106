"""The default text method, written straight from docs/methods.md, slowly and with no keys."""

import math
import unicodedata
from collections import Counter, defaultdict

import regex

_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}]&&[\p{L}\p{M}]]"
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--{_UNSPACED}]"
_TOKEN = regex.compile(rf"(?V1){_WORD}+(?:'{_WORD}+)*|\S")


def tokens(text):
    text = unicodedata.normalize("NFKC", text.replace("\u200d", "")).replace("İ", "i").lower()
    return _TOKEN.findall(text.replace("’", "'").replace("ς", "σ").replace("\u200b", " "))


def features(text):
    if not (words := tokens(text)):
        return set()
    marked = ["<s>", *words, "</s>"]
    return {
        *((word,) for word in words),
        *(f"{word[:5]}*" for word in words if len(word) >= 5),
        *(tuple(marked[i : i + 2]) for i in range(len(marked) - 1)),
        *(
            tuple(marked[i : i + 3])
            for i, word in enumerate(words)
            if regex.match("(?V1)" + _UNSPACED, word)
        ),
    }


def amount(text):
    return round(2**20 * len(features(text)) ** -0.75) if features(text) else 0


class Model:
    def __init__(self, texts, labels):
        self.classes, self.documents = sorted(set(labels)), Counter(labels)
        self.counts = defaultdict(Counter)
        self.volumes = volumes = Counter()
        for text, label in zip(texts, labels, strict=True):
            for feature in features(text):
                self.counts[feature][label] += amount(text)
                volumes[label] += amount(text)
        mean_volume, mean_amount = (
            volumes.total() / len(self.classes),
            sum(map(amount, texts)) / len(texts),
        )
        self.scales = {
            c: volumes[c] and mean_volume / volumes[c] / mean_amount for c in self.classes
        }

    def scores(self, text, without=None):
        """``without`` is a count to take off each of the text's features, by class."""
        size, sums, known = len(self.classes), [0.0] * len(self.classes), 0
        scales = dict(self.scales)
        for c, count in (without or {}).items():
            if not (left := self.volumes[c] - count * len(features(text))):
                return sums
            scales[c] *= self.volumes[c] / left
        for feature in features(text):
            counts = self.counts[feature] - Counter(without)
            x = [counts[c] * scales[c] for c in self.classes]
            known += any(x)
            sharpness = math.dist(
                [(value + 2 / size) / (sum(x) + 2) for value in x], [1 / size] * size
            )
            sums = [
                s + sharpness * math.log(1 + size * value / 2)
                for s, value in zip(sums, x, strict=True)
            ]
        damped = [s / math.sqrt(known + 1) for s in sums]
        return [s / math.sqrt(1 + max(damped) - min(damped)) for s in damped]

    def probabilities(self, text):
        odds = [
            self.documents[c] * math.exp(4.4 * s)
            for c, s in zip(self.classes, self.scores(text), strict=True)
        ]
        return [value / sum(odds) for value in odds]
