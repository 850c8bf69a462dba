"""A field's value becomes text."""

import math
import re
from typing import Any

from extsum_jax.corpora.entry import TextOrSentences
from extsum_jax.corpora.streams import Position
from extsum_jax.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")
# arXiv and PubMed wrap an abstract's sentences in <S>, and CNN/DailyMail's in <t>.
_MARKED_SENTENCE = re.compile(r"<(S|t)>(.*?)</\1>", re.DOTALL)


def as_text(value: Any, position: Position, name: str) -> TextOrSentences:
    """A string, or a list of sentences, each of which may be a list of tokens."""
    if isinstance(value, list):
        return tuple(_string(_joined_tokens(item), position, name) for item in value)
    return _string(value, position, name)


def without_marks(text: TextOrSentences) -> TextOrSentences:
    """Marked sentences without their marks; any other text as it is."""
    pieces = (text,) if isinstance(text, str) else text
    if not any("</" in piece for piece in pieces):
        return text
    if any(_MARKED_SENTENCE.sub("", piece).strip() for piece in pieces):
        return text
    marked = tuple(found[2].strip() for p in pieces for found in _MARKED_SENTENCE.finditer(p))
    # One pair of marks round a whole string says nothing about its sentences.
    return marked[0] if isinstance(text, str) and len(marked) == 1 else marked


def _joined_tokens(item: Any) -> Any:
    is_tokens = isinstance(item, list) and all(isinstance(token, str) for token in item)
    return " ".join(item) if is_tokens else item


def _string(value: Any, position: Position, name: str) -> str:
    if isinstance(value, str):
        # Half an emoji is valid JSON, but no tokenizer or terminal takes it.
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    kind = "an object" if isinstance(value, dict) else f"a value of type {type(value).__name__}"
    raise InputError(f"{position}: {name!r} holds {kind}; give a string or a list of sentences")
