"""Where the letters that the scanner sees stand in the text as it was written. Needs no NumPy."""

from itertools import pairwise

from tallybayes.tokens import characters


def letter_spans(text: str) -> list[tuple[int, int]]:
    """For each letter, the characters of ``text`` that it came from."""
    normal = {character: characters.normalise(character) for character in set(text)}
    # Normalising never reaches across the start of a cluster, so clusters can be counted alone.
    opens = {
        character for character, form in normal.items() if form and not characters.attaches(form[0])
    }
    starts = [place for place, character in enumerate(text) if character in opens or not place]
    clusters = list(pairwise([*starts, len(text)]))
    sizes = {
        cluster: _visible_letters(cluster)
        for cluster in {text[start:end] for start, end in clusters}
    }
    return [span for span in clusters for _ in range(sizes[text[span[0] : span[1]]])]


def _visible_letters(cluster: str) -> int:
    entries = map(characters.entry_of, characters.normalise(cluster))
    return sum(entry & characters.VISIBLE != 0 for entry in entries)
