"""Finds the cues of a transcript: WebVTT, SubRip, or the text that Teams and others save."""

import html
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from extsum_jax.readers.conversations.tags import LABEL
from extsum_jax.readers.lines import SPEAKER
from extsum_jax.readers.prose import is_prose

_CLOCK = r"\d{1,3}:(?:\d\d?:\d\d?|\d\d)"
_START = rf"(?P<start>{_CLOCK}(?:[.,]\d+)?)"
_NAME = r"(?P<speaker>[^\s:][^:\n]{0,60}?)"
_PROPER_NAME = r"(?P<speaker>(?P<unmarked>)\p{Lu}[\w'’-]*(?:,? [\p{Lu}\d][\w'’-]*){0,3})"
_RANGE = regex.compile(
    rf"(?m)^\h*+\[?{_START}(?:\h*-->\h*|,(?=\d+:))(?P<end>{_CLOCK}(?:[.,]\d+)?)(?:\]|.*)"
)
_HEADERS = [
    _RANGE,
    regex.compile(rf"(?m)^\h*+{_NAME}(?:\h{{2,8}}|\t){_START}\h*$"),  # Teams, Otter
    regex.compile(rf"(?m)^\[{_NAME}\]\h{_START}\h*$"),  # Zoom's captions
    regex.compile(rf"(?m)^{_NAME}\h[(\[]{_START}[)\]]:?\h*$"),
    regex.compile(rf"(?m)^{_PROPER_NAME} {_START}\h*$"),
    regex.compile(rf"(?m)^{_START} {_PROPER_NAME}\h*$"),  # Word's own transcripts
    regex.compile(rf"(?m)^\[?{_START}\]?\h*$"),  # Google Meet, YouTube
    regex.compile(rf"(?m)^\[{_START}\]\h"),
]
_WEBEX_NAME = regex.compile(r'(?m)^\d+ "([^"\n]{1,100})" \(\d+\)\n(.{1,30}-->.*\n)')
_VOICE = regex.compile(r"<v(?:\.[\w.-]+)?\h+([^<>]{1,100})>")
_MARKUP = regex.compile(
    r"(?i)<rt>[^<]*|</?(?:[ibucv]|font|lang|ruby|rt|span)(?:[.\h][^<>]{0,200})?>|<[\d:.]+>"
    r"|\{\\[^{}]{1,200}\}"
)
_COMMENT = regex.compile(r"(?m)^(?<=\n\n)(?:NOTE|STYLE|REGION)(?:\h.*)?$(?:\n.+)*")
_NEW_VOICE = regex.compile(r"(?:>>+|[-–](?!\d))\h*")
_ANY_TAG = regex.compile(r"(?|\[?([^:\[\]]{1,60}?)\]?:(?:\h+|$)|\[(\p{Lu}[^\[\]]{0,60})\]\h+)")
_NOTICE = regex.compile(
    r"(?:[\[(][^\[\]()]{1,80}[\])]\h*)+|[♪♫].*|.{0,60} (?:started|stopped) transcription"
    r"|.{0,30}transcript was (?:computer|automatically) generated.*"
)
UNTIMED = -1.0  # the start of what stands above the first cue
_LONGEST_PREAMBLE = 2000  # characters
_LATEST_START = 300  # seconds
_MOST_LINES = 100  # of the average cue


class Cue(NamedTuple):
    """One line of a transcript. Times are in seconds."""

    text: str
    start: float = UNTIMED
    end: float | None = None
    speaker: str | None = None
    is_speech: bool = True
    opens_turn: bool = False  # a dash shows a new speaker, but not who


def read_cues(text: str, is_subtitles: bool) -> list[Cue]:
    """The lines of a transcript, without cue numbers, times and markup. Empty for other text."""
    text = _WEBEX_NAME.sub(r"\2<v \1>", regex.sub(r"\r\n?", "\n", text))
    headers = list(_RANGE.finditer(text)) if is_subtitles else _headers(text)
    if not headers:
        return []
    bounds = [0, *(edge for header in headers for edge in header.span()), len(text)]
    *parts, last = [text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    is_vtt = text.lstrip().startswith("WEBVTT")
    is_numbered = parts[0].rstrip().rpartition("\n")[2].strip().isdigit()
    if is_vtt or is_numbered:
        parts = [_without_identifier(part, is_vtt) for part in parts]
    preamble, *bodies = [*parts, last]
    has_names = headers[0].re is _RANGE and not (is_vtt or is_numbered) and _open_with_names(bodies)
    cues = _preamble(preamble, may_have_prose=not is_vtt)
    for header, body in zip(headers, bodies, strict=True):
        cues += _cues_of(header.groupdict(), body, has_names)
    if is_vtt and "><c>" in text:  # rolling captions show each line again in the next cues
        cues = [cue for above, cue in pairwise([Cue(""), *cues]) if cue.text != above.text]
    return cues if any(cue.speaker for cue in cues) else _with_tagged_speakers(cues)


def _preamble(text: str, may_have_prose: bool = True) -> list[Cue]:
    """A title, date or notice above the cues is set aside, but prose is read."""
    cues = []
    for paragraph in regex.split(r"\n\h*\n", text):
        lines = _lines(paragraph)
        is_read = may_have_prose and any(map(is_prose, lines))
        cues += [Cue(line, is_speech=is_read and not _NOTICE.fullmatch(line)) for line in lines]
    return cues


def _headers(text: str) -> list[regex.Match[str]]:
    """Only a range is a sure sign. Other times must count up from the start of a recording."""
    for pattern in _HEADERS:
        if not pattern.search(text, 0, _LONGEST_PREAMBLE):
            continue
        headers = list(pattern.finditer(text))
        if len(headers) < 2 or text.count("\n") > _MOST_LINES * len(headers):
            continue
        starts = [_seconds(header["start"]) for header in headers]
        rising = sum(first <= second for first, second in pairwise(starts))
        # Speakers come back, as the items of an agenda do not.
        alternate = (
            1 < len({each.groupdict().get("speaker") for each in headers}) <= 0.7 * len(headers)
        )
        prose = sum(len(cue.text) for cue in _preamble(text[: headers[0].start()]) if cue.is_speech)
        if 4 * prose > len(text) and not alternate:  # a text that only lists some times
            continue
        is_early = starts[0] < _LATEST_START and "unmarked" not in pattern.groupindex
        if pattern is _RANGE or ((is_early or alternate) and rising >= 0.9 * (len(starts) - 1)):
            return headers
    return []


def _without_identifier(part: str, is_vtt: bool) -> str:
    """The text between two cues' times ends with the second one's number or name."""
    above, _, line = part.removesuffix("\n").rpartition("\n")
    if is_vtt and not line.strip().isdigit():
        return above if above.endswith("\n") else part
    above, _, line = part.rstrip().rpartition("\n")
    return above if line.strip().isdigit() else part


def _open_with_names(bodies: list[str]) -> bool:
    """Whether the speaker has a line between the times and the words, as Teams writes it."""
    named = sum(len(lines) > 1 and _is_name(lines[0]) for lines in map(_lines, bodies))
    return 3 * named > 2 * len(bodies)


def _is_name(line: str) -> bool:
    words = regex.sub(r"\([^()]*\)", "", line).split()
    return len(words) <= 6 and sum(word.islower() for word in words) <= 2 and line[-1] not in "?!,>"


def _cues_of(header: dict[str, str], body: str, has_name: bool) -> Iterator[Cue]:
    start, end = _seconds(header["start"]), _seconds(header["end"]) if "end" in header else None
    speaker = header.get("speaker")
    lines = _lines(_COMMENT.sub("", body).replace("<v ", "\n<v "))
    if has_name and len(lines) > 1 and _is_name(lines[0]):
        speaker = lines.pop(0)
    for line in lines:
        if voice := _VOICE.search(line):
            speaker = html.unescape(voice[1]).strip()
        words = regex.sub(
            r"&#?\w{1,8};", lambda name: html.unescape(name[0]), _MARKUP.sub("", line)
        )
        words = " ".join(words.split())
        dash = _NEW_VOICE.match(words)
        if words := words[dash.end() :] if dash else words:
            yield Cue(words, start, end, speaker, not _NOTICE.fullmatch(words), bool(dash))
    yield from (Cue(" ".join(note.split()), is_speech=False) for note in _COMMENT.findall(body))


def _with_tagged_speakers(cues: list[Cue]) -> list[Cue]:
    """Zoom tags every cue with whatever a user calls herself; subtitles tag a few, by name."""
    tags = [_ANY_TAG.match(cue.text) if cue.is_speech else None for cue in cues]
    counts = Counter(tag[1] for tag in tags if tag)
    tags_most = 2 * counts.total() > len({cue.start for cue in cues if cue.is_speech})
    tags_all = tags_most and any(a and b and a[1] == b[1] for a, b in pairwise(tags))
    tagged, speaker = [], None
    for above, cue, tag in zip([Cue(""), *cues], cues, tags, strict=False):
        is_first = cue.start != above.start or not above.is_speech
        if tag and ((tags_most and is_first) or _is_speaker(tag, counts[tag[1]])):
            speaker = tag[1].strip()
            cue = cue._replace(text=cue.text[tag.end() :])
        elif cue.opens_turn or (tags_all and is_first):
            speaker = None
        tagged.append(cue._replace(speaker=speaker))
    return [cue for cue in tagged if cue.text]


def _is_speaker(tag: regex.Match[str], count: int) -> bool:
    name = tag[1]
    is_name = SPEAKER.fullmatch(f"{name}: ") and not (name.islower() or LABEL.fullmatch(name))
    return bool(is_name and ":" in tag[0]) and (
        count > 1 or name.isupper() or (name.istitle() and " " in name)
    )


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line]


def _seconds(clock: str) -> float:
    fields = clock.replace(",", ".").split(":")
    return float(sum(float(field) * 60**power for power, field in enumerate(reversed(fields))))
