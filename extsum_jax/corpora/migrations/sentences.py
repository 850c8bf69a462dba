"""`readers/sentences.py` as of version 0.1.0, whose fingerprints depend on it. Never edit it."""

from collections.abc import Iterator

import regex
import sentencex

from extsum_jax.corpora.migrations.lines import (
    BULLET,
    ITEM_NUMBER,
    SPEAKER,
    Span,
    paragraphs,
    unwrap,
)
from extsum_jax.corpora.migrations.run_ons import cut_run_on

# sentencex never cuts between quotes or brackets, so one stray mark hides many sentences, and
# pairing them takes it quadratic time. It gets a copy of equal length with those blanked.
_BLANKED = regex.compile(r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"`]|(?<!\w)'|'(?!\w)|[^\S ]")
_WINDOW = 4000

_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}.", regex.DOTALL)
# What belongs to the sentence just ended: closing marks, then citations such as "[3]".
_TRAILER = regex.compile(
    r"(?:[\p{Sentence_Terminal}\p{Pe}’”»]|[\"'“](?!\w)|(?<=[。！？])\"| (?:''|[)\]”])(?!\w)"
    r"|\[\d[\d, –-]{0,30}\])*"
)
# sentencex takes these everyday words for abbreviations and "f(x)." for an initial, and misses a
# stop before a footnote's number.
_MISSED_STOP = regex.compile(
    r"\b(?:(?i:no|ok|okay|man|miss|am|is|in|may|sun|wash|mass|ill|me|pa|art|etc)\."
    r"(?=\s+\p{Lu})|\p{Ll}{4}\.\d{1,3}(?= \p{Lu}\p{Ll})|(?<= )[a-uw-z] ?\.(?=\s+\p{Lu}\p{Ll}))"
    r"|[)\]] ?\.(?=\s+\w)"
)
_ABBREVIATION = regex.compile(
    r"(?ri)\b(?:e\. ?g|i\. ?e|cf|vs|viz|w\.r\.t|i\.i\.d|a\.k\.a|dr|mr|mrs|prof) ?\.\Z"
)
_ABBREVIATION_UNLESS_CAPITAL = regex.compile(
    r"(?ri)\b(?:al|etc|approx|resp|incl|ca|figs?|eqs?|eqn|tab|secs?|sect|refs?|app|alg|thm|def"
    r"|prop|lem|ch|chap|vol|pp?|nr|inc|ltd|corp|spp?|[a-z]\.[a-z]) ?\.\Z"
)
_LABEL = regex.compile(r"(?r)\b(?:Figs?|Eqs?|Sec|Tab|App|Alg|Thm)\.\Z")
_NEXT = regex.compile(r"\s*[\p{Ps}\p{Pi}\"'`]*(.?)", regex.DOTALL)
_NEXT_IS_WORD = regex.compile(r"[\p{Lo}\p{Pi}]|\p{Lu}\p{Ll}*(?:[\s,'’!?]|\.(?!\p{Ll})|\Z)")
_IN_ADDRESS = regex.compile(r"(?r)(?:[/@_`]|www\.)[\w.-]{0,60}\Z")
_INSIDE_BRACKETS = regex.compile(r"[^()]{0,60}\)")
_OPEN_BRACKET = regex.compile(r"(?r)(?<![:;-])\([^()]{1,60}\Z")
_INLINE_ITEM_NUMBER = regex.compile(r"\s*\d\d?\.")
_LETTER = regex.compile(r"\p{L}")
_CONTENT = regex.compile(r"[\p{L}\p{N}]")
_SPACE = regex.compile(r"[\s\x1c-\x1f]*")  # all that str.strip removes


def sentence_spans(text: str) -> list[Span]:
    """The (start, end) of each sentence, in code points, without surrounding white space.

    Every letter and digit of `text` is in exactly one sentence.
    """
    return [
        span
        for lines in paragraphs(text)
        for start, end in unwrap(text, lines)
        for span in split_run(text, start, end)
    ]


def split_run(text: str, start: int, end: int) -> list[Span]:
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
    stops = _stops(run, body) if _INNER_STOP.search(run, body) else []
    for stop, limit in zip(stops, [*stops[1:], len(run)], strict=False):
        if _LETTER.search(run, max(first, body), stop) and _LETTER.search(run, stop, limit):
            spans += cut_run_on(text, start + first, start + stop)
            first = _end_of(_SPACE, run, stop)
    return spans + cut_run_on(text, start + first, end)


def _stops(run: str, body: int) -> list[int]:
    stops = {missed.end() for missed in _MISSED_STOP.finditer(run, body)}
    for proposed in _proposed_stops(_BLANKED.sub(" ", run), body):
        stop = _end_of(_TRAILER, run, proposed)
        if stop < len(run) and _ends_sentence(run, proposed, stop):
            stops.add(stop)
    ordered = sorted(stops)
    return [
        stop
        for previous, stop in zip([body, *ordered], ordered, strict=False)
        if not _INLINE_ITEM_NUMBER.fullmatch(run, previous, stop)
    ]


def _proposed_stops(blanked: str, start: int) -> Iterator[int]:
    """sentencex's cuts, asked for a window at a time to bound its worst case."""
    while True:
        window, cursor = blanked[start : start + _WINDOW], 0
        for sentence in sentencex.segment("en", window)[:-1]:
            if sentence := sentence.strip():
                cursor = window.index(sentence, cursor) + len(sentence)
                yield start + cursor
        if start + _WINDOW >= len(blanked):
            return
        start += max(cursor, _WINDOW // 2)


def _ends_sentence(run: str, mark: int, stop: int) -> bool:
    """Whether to cut at `stop`, after punctuation that ends at `mark`."""
    following = run[_end_of(_NEXT, run, stop) - 1]
    if following in ",;:" and run[stop : stop + 2] not in (" :", " ;"):
        return False
    if following.islower() and stop > mark and run[mark] != " ":  # "Why?" he asked.
        return False
    if _INSIDE_BRACKETS.match(run, stop) and _OPEN_BRACKET.search(run, 0, stop):
        return False
    if run[mark - 1] != ".":
        return True
    if not run[stop].isspace() and (
        not _NEXT_IS_WORD.match(run, stop) or _IN_ADDRESS.search(run, 0, stop)
    ):
        return False
    if following.isdigit() and run[max(mark - 3, 0) : mark - 2].isdigit() and run[mark - 2] == " ":
        return False  # pre-tokenised "3 . 5"
    if _ABBREVIATION.search(run, 0, mark) or _LABEL.search(run, 0, mark):
        return False
    return following.isupper() or not _ABBREVIATION_UNLESS_CAPITAL.search(run, 0, mark)


def _end_of(pattern: regex.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
