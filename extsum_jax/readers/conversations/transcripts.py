"""Transcripts and subtitles: cues join into turns, which are split into sentences."""

from collections.abc import Iterator
from itertools import accumulate

import regex

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.blocks import Block, assemble
from extsum_jax.readers.conversations.chats import chat_document
from extsum_jax.readers.conversations.cues import UNTIMED, Cue, read_cues
from extsum_jax.readers.conversations.pauses import is_continuation, mend_pauses
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.lines import ENDS_SENTENCE
from extsum_jax.readers.text import text_document

_STOP = regex.compile(r"\p{Sentence_Terminal}(?!\w)|[。！？]")
_PAUSE = 2.0  # seconds
_LONGEST_UNPUNCTUATED = 25  # words
_LONGEST_INTERJECTION = 4  # words


def subtitles_document(id: str, text: str) -> Document:
    """A WebVTT or SubRip file. The source has one paragraph per turn, after its speaker."""
    check_size(id, len(text))
    if not (cues := read_cues(text, is_subtitles=True)):
        raise InputError(
            f"{id}: no cue (a line such as 00:00:01.000 --> 00:00:04.000) in these subtitles. "
            "If they are plain text, add --input-format txt."
        )
    return _transcript(id, cues)


def any_text_document(id: str, text: str) -> Document:
    """Plain text, which may be a conversation."""
    return conversation_document(id, text) or text_document(id, text)


def conversation_document(id: str, text: str) -> Document | None:
    """The text as a timed transcript or chat, or None if it is neither."""
    check_size(id, len(text))
    if chat := chat_document(id, text):
        return chat
    cues = read_cues(text, is_subtitles=False)
    return _transcript(id, cues) if cues else None


def _transcript(id: str, cues: list[Cue]) -> Document:
    return mend_pauses(assemble(id, _blocks(cues)))


def _blocks(cues: list[Cue]) -> Iterator[Block]:
    for turn in _turns(cues):
        text = " ".join(cue.text for cue in turn)
        if not turn[0].is_speech:
            yield Block(text, "aside")
            continue
        offsets = accumulate((len(cue.text) + 1 for cue in turn), initial=0)
        times = tuple(zip(offsets, (_clock(cue.start) for cue in turn), strict=False))
        yield Block(text, speaker=turn[0].speaker, times=() if turn[0].start == UNTIMED else times)


def _turns(cues: list[Cue]) -> list[list[Cue]]:
    """Runs of one speaker's cues. A sound, or a listener's "Yeah", follows the sentence it cut."""
    words = sum(len(cue.text.split()) for cue in cues)
    is_punctuated = 60 * sum(len(_STOP.findall(cue.text)) for cue in cues) > words
    turns: list[list[Cue]] = []
    for cue in cues:
        if turns and _continues(turns[-1], cue, is_punctuated):
            turns[-1].append(cue)
        elif len(turns) > 1 and is_punctuated and _resumes(turns[-2][-1], turns[-1], cue):
            turns[-2].append(cue)
        else:
            turns.append([cue])
    return turns


def _continues(turn: list[Cue], cue: Cue, is_punctuated: bool) -> bool:
    last = turn[-1]
    if cue.opens_turn or cue.speaker != last.speaker or not (cue.is_speech and last.is_speech):
        return False
    if last.start == UNTIMED:
        return cue.start == UNTIMED
    pause = cue.start - (last.start if last.end is None else last.end)
    if is_punctuated:
        has_ended = ENDS_SENTENCE.search(last.text) and not is_continuation(last.text, cue.text)
        return pause < _PAUSE or not has_ended
    # Automatic captions have no stops, so the best place to cut is between cues.
    return (last.end is None or pause < _PAUSE) and _words(turn) < _LONGEST_UNPUNCTUATED


def _resumes(last: Cue, between: list[Cue], cue: Cue) -> bool:
    return (
        cue.is_speech
        and last.is_speech
        and cue.speaker == last.speaker
        and cue.text[0].islower()
        and not (cue.opens_turn or ENDS_SENTENCE.search(last.text))
        and (not between[0].is_speech or _words(between) <= _LONGEST_INTERJECTION)
    )


def _words(cues: list[Cue]) -> int:
    return sum(len(cue.text.split()) for cue in cues)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
