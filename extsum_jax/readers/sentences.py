"""Sentence splitting with offsets: sentencex proposes the cuts, by its rules for the language."""

from collections.abc import Iterator

import regex
import sentencex

from extsum_jax.readers.language import language_of
from extsum_jax.readers.lines import BULLET, ITEM_NUMBER, SPEAKER, Span, paragraphs, unwrap
from extsum_jax.readers.run_ons import cut_run_on
from extsum_jax.readers.sentence_ends import sentence_ends

# sentencex never cuts between quotes or brackets, so one stray mark hides many sentences, and
# pairing them takes it quadratic time. It gets a copy of equal length with those blanked.
# Unicode's classes are slow to test, so the pattern first passes over letters and spaces.
_BLANKED = regex.compile(r"[^ a-zA-Z](?<=[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"`'\s])(?<!\w'(?=\w))")
_WINDOW = 4000

# Greek asks with a semicolon, and Armenian is often typed with a colon for its stop.
_INNER_STOP = regex.compile(r"[\p{Sentence_Terminal};\u037e:។៕།].", regex.DOTALL)
_INLINE_ITEM_NUMBER = regex.compile(r"\s*(?:\d\d?|[b-h])\.")
_LETTER = regex.compile(r"\p{L}")
_CONTENT = regex.compile(r"[\p{L}\p{N}]")


def sentence_spans(text: str) -> list[Span]:
    """The (start, end) of each sentence, in code points, without surrounding white space.

    Every letter and digit of `text` is in exactly one sentence.
    """
    language = language_of(text)
    return [
        span
        for lines in paragraphs(text)
        for start, end in unwrap(text, lines)
        for span in split_run(text, start, end, language)
    ]


def split_run(text: str, start: int, end: int, language: str = "en") -> list[Span]:
    """The sentences of one turn, list item or paragraph, whose line breaks mean nothing."""
    if bullet := BULLET.match(text, start, end):
        start = bullet.end()
    run = text[start:end]
    if not _CONTENT.search(run):
        return []
    # A speaker's tag or an item's number stays with the sentence it introduces.
    label = SPEAKER.match(run) or ITEM_NUMBER.match(run)
    body = label.end() if label else 0

    spans, first = [], 0
    stops = _stops(run, body, language) if _INNER_STOP.search(run, body) else []
    for stop, limit in zip(stops, [*stops[1:], len(run)], strict=False):
        if _LETTER.search(run, max(first, body), stop) and _LETTER.search(run, stop, limit):
            spans += cut_run_on(text, start + first, start + stop)
            first = limit - len(run[stop:limit].lstrip())
    return spans + cut_run_on(text, start + first, end)


def _stops(run: str, body: int, language: str) -> list[int]:
    proposed = set(_proposed_stops(_BLANKED.sub(" ", run), body, language))
    ordered = list(sentence_ends(run, body, proposed, language))
    return [
        stop
        for previous, stop in zip([body, *ordered], ordered, strict=False)
        if not _INLINE_ITEM_NUMBER.fullmatch(run, previous, stop)
    ]


def _proposed_stops(blanked: str, start: int, language: str) -> Iterator[int]:
    """sentencex's cuts, asked for a window at a time to bound its worst case."""
    while True:
        window, cursor = blanked[start : start + _WINDOW], 0
        for sentence in sentencex.segment(language, window)[:-1]:
            if sentence := sentence.strip():
                cursor = window.index(sentence, cursor) + len(sentence)
                yield start + cursor
        if start + _WINDOW >= len(blanked):
            return
        start += max(cursor, _WINDOW // 2)
