"""Finds the speakers of a dialogue written as "Name: words"."""

from dataclasses import replace

import regex

from extsum_jax.document import Document, Sentence
from extsum_jax.readers.lines import SPEAKER

_NAME = regex.compile(r"(?:\[?\d[\d:]+\]? )?(.+?)(?: \([^()]*\))? ?[:：]\s*", regex.DOTALL)
_NUMBERED_TAG = regex.compile(r"#\w+#:")  # DialogSum's, which may stand anywhere in a line
_CLOCK = regex.compile(r"\d\d?:\d\d(?::\d\d)?")
_LINE_START = regex.compile(r"(?r)(?:\A|[\n\r])[^\n\r\w]{0,12}\Z")
# Forms, minutes, manuals and structured abstracts open their lines with these.
LABEL = regex.compile(
    r"""(?ix)(?:\w+\ ){0,2}(?:note|nb|ps|warning|caution|important|tip|hint|example|step|error|todo
    |usage|input|output|default|source|title|subject|topic|re|from|to|cc|sent|date|time|when|where
    |location|venue|present|absent|attendee|participant|apologie|agenda|action|item|decision|status
    |owner|deadline|update|summary|abstract|background|context|aim|objective|purpose|goal|design
    |introduction|method|result|finding|outcome|discussion|conclusion|keyword|problem|solution
    |cause|impact|risk|pro|con|name|type|description|address|phone|e-?mail|price|cost|total|author
    |version|figure|table|chapter|section|part|day|week|option|ingredient)s?(?:\ \d+)?"""
)
_MOST_SINGLE_TURNS = 8  # more names with one line each make a glossary


def with_speakers(document: Document) -> Document:
    """The document with each sentence's speaker, if it is a dialogue.

    No sentence changes. A tag stays in its turn's first sentence, as models were trained on it.
    """
    if any(sentence.speaker for sentence in document.sentences):
        return document
    with_colons = (text for text in document.texts if ":" in text or "：" in text)
    if sum(bool(SPEAKER.match(text)) for text in with_colons) < 2:  # spares prose the rest
        return document
    tags = {
        sentence: SPEAKER.match(sentence.text)
        for sentence in document.sentences
        if _NUMBERED_TAG.match(sentence.text)
        or _LINE_START.search(document.source, 0, sentence.start)
    }
    names = {sentence: _name(tag[0]) for sentence, tag in tags.items() if tag}
    if not _is_dialogue([name for name in names.values() if name], len(tags)):
        return document
    sentences: list[Sentence] = []
    speaker = time = None
    for sentence in document.sentences:
        if tag := tags.get(sentence):
            clock = _CLOCK.search(tag[0])
            speaker, time = names[sentence], clock[0] if clock else None
        elif sentences and sentence.section != sentences[-1].section:
            speaker = time = None
        sentences.append(sentence._replace(speaker=speaker, time=time))
    return replace(document, sentences=tuple(sentences))


def _name(tag: str) -> str | None:
    name = _NAME.fullmatch(tag)
    return name[1] if name and not LABEL.fullmatch(name[1]) else None


def _is_dialogue(turns: list[str], lines: int) -> bool:
    """The more often the names return, the more untagged lines may lie between them."""
    speakers = len(set(turns))
    if speakers < 2:
        return False
    if speakers == len(turns):
        return speakers <= _MOST_SINGLE_TURNS and 3 * len(turns) > 2 * lines
    return (5 if len(turns) >= 2 * speakers else 2) * len(turns) >= lines
