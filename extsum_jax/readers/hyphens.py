"""Joins lines of typeset text, telling a hyphen that belongs from one that only broke a word."""

from collections import Counter

import regex

_COMPOUND = regex.compile(r"\p{L}+(?:-\p{L}+)?")
_BROKEN_WORD = regex.compile(r"\b\p{L}+[-‐]\n\p{L}+")
_HEAD = regex.compile(r"(?r)(-?)(\p{L}+)[-‐]\Z")
_TAIL = regex.compile(r"(\p{Ll}+)(-?)")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}，。、]{2}")
_JOINING_MARK = regex.compile(r"\S[-‐–—/]")
_FIRST_PART = regex.compile(r"cross|well|self|non|high|low|long|short|half|full|large|small|two")
_LAST_PART = regex.compile(r"based|related|specific|dependent|induced|driven|free|term|scale|level")
_ENDING = regex.compile(r"e[drs]\w{0,3}|ings?|ish\w*|ly|ness|less|en\w{0,3}|age|ways?|lights?\w*")


def vocabulary_of(text: str) -> Counter[str]:
    """The words and hyphenated pairs that a document spells unbroken."""
    return Counter(_COMPOUND.findall(_BROKEN_WORD.sub(" ", text.lower())))


def ready_for(text: str, line: str, vocabulary: Counter[str]) -> str:
    """`text` as it should end before its next line is appended."""
    head, tail = _HEAD.search(text), _TAIL.match(line)
    if not (head and tail):
        is_unspaced = _UNSPACED.match(text[-1] + line[0]) or _JOINING_MARK.match(text[-2:])
        return text if is_unspaced else text + " "
    # The rest of the document tells "well-known" from "summa-rize".
    left, right = head[2].lower(), tail[1]
    joined, compound = vocabulary[left + right], vocabulary[f"{left}-{right}"]
    if joined or compound:
        return text if compound > joined else text[:-1]
    if right in ("and", "or", "to", "und", "oder") and not tail[2]:  # "pre- and post-war"
        return text + " "
    is_compound = (
        (tail[2] and len(right) <= 3)  # "state-of-the-art"
        or (head[1] and left in ("to", "of", "the", "in", "on", "and", "by", "for"))
        or (_FIRST_PART.fullmatch(left) and not _ENDING.fullmatch(right))
        or (_LAST_PART.fullmatch(right) and len(left) > 2)
        or (min(len(left), len(right)) > 3 and vocabulary[left] and vocabulary[right])
    )
    return text if is_compound else text[:-1]
