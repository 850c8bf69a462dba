"""The language of a text, which decides where its sentences end."""

import regex

_SAMPLE = 1_000  # characters
_WORD = regex.compile(r"\p{L}+")
_ENGLISH = regex.compile(
    r"\b(?:the|and|of|to|that|with|you|it|this|are|have|has|had|be|what|from|not|they|he|his|she)\b"
)
# Other languages give themselves away by their letters, or by their commonest words.
_FOREIGN = regex.compile(
    r"[^\P{L}a-z]|\b(?:de[rns]?|das|und|ist|ein|eine|het|een|hij|niet|l[ae]s?|el|los|il|di|che|que"
    r"|una?|une|est|em|uma|och|og|att|ja|je|na|nie|se|yang|bir|im|es|sind|mit|auf|nicht|zu|von|du|en|del)\b"
)


def language_of(text: str) -> str:
    """An ISO 639 code, such as "de"."""
    # A paper's title and abstract, or a site's menus, may be in another language than its body.
    start = max(0, (len(text) - _SAMPLE) // 2)
    words = _WORD.findall(text[start : start + _SAMPLE].lower())
    sample = " ".join(words)
    # The identifier takes most of a second to load, which plain English can do without.
    if not _FOREIGN.search(sample) or 15 * len(_ENGLISH.findall(sample)) >= len(words):
        return "en"
    import py3langid

    return str(py3langid.classify(sample)[0])
