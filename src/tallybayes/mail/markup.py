"""HTML mail, as the text that a reader sees and the tags around it."""

import re

from selectolax.lexbor import LexborHTMLParser

from tallybayes.core.limits import MAX_BODY_CHARACTERS, MAX_HTML_CHARACTERS, MAX_HTML_TAGS

# The start of a page shows how it was made as well as all of it does.
_MARKUP_CHARACTERS = 10_000
_TAG = re.compile(r"<([a-zA-Z][^<>]*+)")
# These part words. Other tags do not, which undoes V<b></b>iagra.
_BEFORE_BLOCK = re.compile(
    r"<(?=/?+(?:t(?:[dhr]|able|itle)|b(?:r|lockquote)|p(?:re)?|d(?:iv|[dt])|h(?:[1-6r]|eader)|li"
    r"|ul|o(?:l|ption)|center|section|article|footer)\b)",
    re.IGNORECASE | re.ASCII,
)
# HTML reopens these in every paragraph until they close, which takes quadratic time and memory.
# Under another name they give the same text.
_BEFORE_FORMATTING = re.compile(
    r"<(?=(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>])", re.IGNORECASE | re.ASCII
)
_HARMLESS_TAGS = 600


def split_html(html: str) -> tuple[str, list[str]]:
    """The text, and what stands inside each opening tag."""
    html = html[:MAX_HTML_CHARACTERS]
    if (tags := html.count("<")) > MAX_HTML_TAGS:
        html = "<".join(html.split("<", MAX_HTML_TAGS)[:-1])
    plain = _BEFORE_FORMATTING.sub("<x", html) if tags > _HARMLESS_TAGS else html
    document = LexborHTMLParser(_BEFORE_BLOCK.sub(" <", plain))
    document.strip_tags(["script", "style"])
    text = document.text()
    if len(text) > MAX_BODY_CHARACTERS:  # then indentation must not use up what is read
        text = " ".join(text.split())
    return text, _TAG.findall(html, 0, _MARKUP_CHARACTERS)
