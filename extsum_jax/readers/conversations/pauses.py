"""Mends the sentences that speech recognition cut where the speaker only paused."""

from dataclasses import replace

import regex

from extsum_jax.document import Document, Sentence

_TRAILS_OFF = ("…", "...")
_CLAUSE = regex.compile(r"(?:Which|Because|Where(?:as)?|Who|Than|Of(?! course))\b[^?]*")
_PHRASE = regex.compile(r"(?:To|With(?:out)?|For|From|In|Into|On|At|By|About|As)\b[^?]{1,80}")
_MAIN_CLAUSE = regex.compile(
    r"(?i)\b(?:I|we|you|he|she|it|they|there|is|are|was|were|will|would|can|ha(?:s|ve|d))\b"
)
_LONGEST_SENTENCE = 350  # characters
_LONGEST_FALSE_START = 8  # words


def is_continuation(before: str, text: str) -> bool:
    """Whether `text` cannot stand alone, or `before` is unfinished, despite the stop between."""
    return bool(
        before.endswith(_TRAILS_OFF)
        or (text[0].islower() and not before.islower())
        or _CLAUSE.fullmatch(text)
        or (_PHRASE.fullmatch(text) and not _MAIN_CLAUSE.search(text))
    )


def mend_pauses(document: Document) -> Document:
    """Joins such pieces within a turn. A false start that ends a turn is no candidate."""
    sentences: list[Sentence] = []
    for sentence in document.sentences:
        last = sentences[-1] if sentences else None
        if (
            last
            and document.source[last.end : sentence.start] == " "
            and sentence.end - last.start <= _LONGEST_SENTENCE
            and is_continuation(last.text, sentence.text)
        ):
            text = document.source[last.start : sentence.end]
            sentences[-1] = last._replace(text=text, end=sentence.end)
        else:
            sentences.append(sentence)
    finished = [
        each
        for each in sentences
        if not each.text.endswith(_TRAILS_OFF) or len(each.text.split()) > _LONGEST_FALSE_START
    ]
    return replace(document, sentences=tuple(finished or sentences))
