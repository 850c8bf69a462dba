"""TalkSumm's label files: one per paper, with lines of `index<TAB>score<TAB>sentence`."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from extsum_jax.corpora.formats.archives import archive_members, is_archive
from extsum_jax.corpora.letters import letters_and_digits
from extsum_jax.corpora.paths import bare_name, format_suffix
from extsum_jax.corpora.streams import Position, file_lines, first_bytes, open_bytes, text_lines
from extsum_jax.document import Document
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)

_LINE = re.compile(r"\s*\d+\t-?[\d.]+\t(.*)")
_OPENING = re.compile(_LINE.pattern.encode())
_WORD = re.compile(r"\w+")
# The share of their words that two versions of one sentence have in common, at the least.
_SAME_SENTENCE = 0.6


def holds_labels(path: Path) -> bool:
    """Whether it is a label file, or an archive of them such as talksumm_summaries.zip."""
    with suppress(InputError):  # damage is reported when the file is read
        if is_archive(path):
            members = archive_members(path)
            openings = (first_bytes(m) for name, m in members if name.endswith((".txt", ".json")))
            return bool(_OPENING.match(next(openings, b"")))
        if format_suffix(path) == ".txt":
            with open_bytes(path) as stream:
                return bool(_OPENING.match(first_bytes(stream)))
    return False


def read_summaries(paths: Iterable[Path]) -> dict[bytes, tuple[str, ...]]:
    """Each paper's labelled sentences, by the letters and digits of its title."""
    summaries = {}
    for path in paths:
        if is_archive(path):
            members = archive_members(path)
            files = ((n, text_lines(n, member)) for n, member in members if n.endswith(".txt"))
        else:
            files = ((str(p), file_lines(p)) for p in [path])
        for name, lines in files:
            summaries[letters_and_digits(bare_name(name))] = _sentences(name, lines)
    return summaries


def with_labels(document: Document, summary: Sequence[str]) -> Document:
    """Labels by text, since TalkSumm's indices count sentences as its own splitter cut them."""
    letters = [letters_and_digits(text) for text in document.texts]
    lengths = np.array([len(sentence) for sentence in letters])
    body, ends = b"".join(letters), np.cumsum(lengths)
    starts = ends - lengths
    labels, missed = np.zeros(len(letters)), 0
    for sentence in summary:
        wanted = letters_and_digits(sentence)
        start = starts[letters.index(wanted)] if wanted in letters else body.find(wanted)
        if start >= 0:
            overlap = np.minimum(ends, start + len(wanted)) - np.maximum(starts, start)
            labels[2 * overlap > np.minimum(lengths, len(wanted))] = 1
        elif (closest := _closest(document.texts, sentence)) is not None:
            labels[closest] = 1
        else:
            missed += 1
    if 2 * missed > len(summary):
        logger.warning(
            "%s: %d of its %d labelled sentences are not in the paper",
            *(document.id, missed, len(summary)),
        )
    return replace(document, labels=tuple(labels.tolist()))


def _sentences(name: str, lines: Iterable[str]) -> tuple[str, ...]:
    sentences = []
    for number, line in enumerate(lines, 1):
        if found := _LINE.match(line):
            sentences.append(found[1].strip())
        elif line.strip():
            raise InputError(f"{Position(name, number)}: expected index<TAB>score<TAB>sentence")
    return tuple(sentences)


def _closest(sentences: Sequence[str], wanted: str) -> int | None:
    """Another run of Science Parse gives slightly different text."""
    words = set(_WORD.findall(wanted.lower()))
    others = [set(_WORD.findall(sentence.lower())) for sentence in sentences]
    shares = [len(words & other) / max(1, len(words | other)) for other in others]
    return int(np.argmax(shares)) if max(shares, default=0) >= _SAME_SENTENCE else None
