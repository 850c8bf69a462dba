"""Chats saved by WhatsApp and Zoom, and others whose messages open with a time and a name."""

from bisect import bisect_right

import regex

from extsum_jax.document import Document, Sentence
from extsum_jax.readers.lines import ENDS_SENTENCE
from extsum_jax.readers.prose import warn_of_prose_set_aside
from extsum_jax.readers.sentences import sentence_spans

_DATE = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?"
_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\h?(?i:[ap]\.?\h?m\.?))?"
# Some languages put a word before the clock: "klo 14.08", "下午3:05".
_DATED = rf"(?:{_DATE}[,،]?\h(?:\p{{L}}{{1,5}}\.?\h?)?{_CLOCK}|{_CLOCK},\h{_DATE})"
_TIME = rf"(?P<time>{_DATED}|{_CLOCK})"
_NAME = r"(?P<speaker>[^:\r\n]{1,60}?)"
_HEADERS = [
    regex.compile(rf"(?m)^\p{{Cf}}*{header}")
    for header in (
        rf"{_TIME}\h+From\h+{_NAME}(?:\h+[Tt]o\h[^:\r\n]{{1,80}})?\h?:",  # Zoom, saved by hand
        rf"(?P<time>\d\d:\d\d:\d\d)\h+{_NAME}:\s",  # Zoom, saved with a recording
        rf"(?P<time>{_DATED})(?:\h[-–]|:)\h(?:{_NAME}:\s)?",  # WhatsApp on Android
        rf"\[(?P<time>{_DATED})\]\h(?:{_NAME}:\s)?",  # WhatsApp on iOS
        rf"\[{_TIME}\]\h{_NAME}:\s",
    )
]
_TIMED_LINE = regex.compile(rf"(?m)^\p{{Cf}}*\[?{_TIME}")
# What the program wrote in a sender's name. On iOS, a left-to-right mark opens that.
_NOTICE = regex.compile(
    r"""(?mx) \u200e(?![@+\u2068\u202a])[^\r\n]*
    | (?<!\S)<\p{Lu}[^<>\r\n]{1,40}\ \p{Ll}+\.?>(?=\h*\r?$)
    | \A\s*(?: <[^<>\r\n]{1,40}> | [^\r\n]{1,200}\.\w{2,4}\ \(\p{L}+\ \p{L}+\) | null
        | [^\r\n]{1,200}\ •\ \u200e[^\r\n]* | Reacted\ to\ [^\r\n]{1,80}\ with\ "\S+"
        | (?:This\ message\ was|You)\ deleted(?:\ this\ message)?\.? | Missed\ \w+\ call
        | (?:image|video|audio|sticker|GIF|document)\ omitted
        | Messages\ (?:and\ calls|to\ this)[^\r\n]{1,80}end-to-end\ encrypt[^\r\n]*
      )(?=\h*\r?$)
    | \A\s*(?:Reacted\ to|Replying\ to|Removed\ an?\ \S+\ reaction\ from)\ ["“]
        (?s:.{0,200}?)["”](?:\ with\ \S+)?(?=\h*\r?$)"""
)
_LONGEST_PREAMBLE = 500  # characters
_MOST_LINES = 20  # of the average message


def chat_document(id: str, text: str) -> Document | None:
    """The chat with `text` itself as its source, or None if the text is no chat."""
    lines = regex.sub(r"\r(?!\n)", "\n", text)
    header = next((each for each in _HEADERS if each.search(lines, 0, _LONGEST_PREAMBLE)), None)
    headers = list(header.finditer(lines)) if header else []
    named = sum(bool(each["speaker"]) for each in headers)
    if len(headers) < 2 or lines.count("\n") > _MOST_LINES * len(headers):
        return None
    if 3 * named < len(_TIMED_LINE.findall(lines)):  # the few colons are then part of the words
        return None
    starts = [each.start() for each in headers]
    ends = [*starts[1:], len(text)]
    messages = [(each, lines[each.end() : end]) for each, end in zip(headers, ends, strict=True)]
    # The first may be the notice of encryption; who joined or left is told without a full stop.
    entries = [
        words
        for each, words in messages[1:]
        if not each["speaker"] and ENDS_SENTENCE.search(words.rstrip())
    ]
    if len(entries) >= named:  # a diary or a log
        return None
    written = text[: starts[0]] + "".join(_written(*message) for message in messages)
    senders = [
        (_plain(each["speaker"] or "").lstrip("~ "), _plain(each["time"])) for each in headers
    ]
    sentences = []
    for start, end in sentence_spans(written):
        speaker, time = (
            senders[bisect_right(starts, start) - 1] if start >= starts[0] else (None, None)
        )
        sentences.append(Sentence(text[start:end], start, end, speaker=speaker, time=time))
    warn_of_prose_set_aside(id, (sentence.text for sentence in sentences), entries)
    return Document(id, text, tuple(sentences))


def _written(header: regex.Match[str], message: str) -> str:
    """A message with line breaks in place of all that its sender did not type."""
    if not header["speaker"]:  # it announces who joined or left
        return "\n" * len(header[0] + message)
    return "\n" * len(header[0]) + _NOTICE.sub(lambda notice: "\n" * len(notice[0]), message)


def _plain(text: str) -> str:
    return " ".join(regex.sub(r"[\p{Bidi_Control}]", "", text).split())
