"""Text without sentence punctuation, such as a transcript, is cut into readable units."""

import regex

from extsum_jax.readers.lines import ENDS_SENTENCE, Span

_SHORTEST, _TYPICAL, _LONGEST = 8, 18, 30  # words in a unit
_LONGEST_WITHOUT_COMMAS = 80
_LONGEST_SENTENCE = 400

# Scripts written without spaces are measured in stretches about as long as a word.
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
_SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?:[{_CJK}]{{1,2}}|(?:[{_SOUTHEAST_ASIAN}]\p{{M}}*){{1,4}})[\p{{P}}\p{{M}}]*"
    rf"|[^\s\x1c-\x1f{_CJK}{_SOUTHEAST_ASIAN}]+"
)
_UNSPACED = regex.compile(rf"[{_CJK}{_SOUTHEAST_ASIAN}]")
_PAUSE = regex.compile(r"[,;:，；：、،]")
_STRONG_OPENER = regex.compile(
    r"(?i)(?:so|but|okay|ok|now|anyway|however|alright|also|next|finally|and (?:then|so|now))\b"
)
_WEAK_OPENER = regex.compile(r"(?i)(?:and|then|because|if|when|i|we|they|he|she|there|let)\b")
_NEEDS_MORE = regex.compile(
    r"(?i)the|an?|of|to|in|on|for|with|and|or|but|so|that|if|when|because|then|is|are|was|were"
    r"|i|we|they|will|can|my|our|your|their|what|which|right|think"
)


def cut_run_on(text: str, start: int, end: int) -> list[Span]:
    """The span itself if it reads as one sentence, however long; otherwise its units."""
    if end - start <= 2 * _LONGEST:
        return [(start, end)]
    longest = _LONGEST_WITHOUT_COMMAS if ENDS_SENTENCE.search(text, start, end) else _LONGEST
    span = text[start:end]
    if len(span) <= 2 * longest or (len(span.split()) <= longest and not _is_unspaced(span)):
        return [(start, end)]
    words = [word.span() for word in _WORD.finditer(text, start, end)]
    clauses = 1 + len(_PAUSE.findall(text, start, end))
    if len(words) <= min(longest * clauses, _LONGEST_SENTENCE):
        return [(start, end)]

    units, first = [], 0
    while len(words) - first > _TYPICAL + _SHORTEST:
        options = range(first + _SHORTEST, min(first + _LONGEST, len(words) - _SHORTEST) + 1)
        _, cut = max(
            (_pause(text, words[i - 1], words[i][0]) - abs(i - first - _TYPICAL) / _LONGEST, i)
            for i in options
        )
        units.append((words[first][0], words[cut - 1][1]))
        first = cut
    return [*units, (words[first][0], end)]


def _is_unspaced(text: str) -> bool:
    return not text.isascii() and bool(_UNSPACED.search(text))


def _pause(text: str, before: Span, after: int) -> float:
    """How likely a speaker is to have paused between two words."""
    if _PAUSE.match(text, before[1] - 1):
        return 4
    if _UNSPACED.match(text, after):
        return 3 if after > before[1] else 0
    if _NEEDS_MORE.fullmatch(text, *before):
        return -1
    if _STRONG_OPENER.match(text, after):
        return 2
    return 1 if _WEAK_OPENER.match(text, after) else 0
