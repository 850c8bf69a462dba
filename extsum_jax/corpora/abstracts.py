"""Finds an abstract that was left in its paper's body, where it would hand a model the answer."""

import re

import numpy as np

from extsum_jax.corpora.letters import letters_and_digits
from extsum_jax.document import Document

# The abstract is cut into probes of this many letters, which are looked up in the body.
_PROBE = 24
# Letters of a footnote, page header or garbled formula that may interrupt a copy.
_GAP = 120
# Shares of the probes found in one stretch. A conclusion may restate the abstract up to _NEARLY.
_HALF, _NEARLY = 0.5, 0.9
_OPENING_SHARE = 0.25  # of the body
_SHORTEST_ABSTRACT, _SHORTEST_PAPER = 200, 5000  # letters
_ABSTRACT_HEADING = re.compile(r"(?:^|\n)\W*abstract\b", re.IGNORECASE)
_BODY_HEADING = re.compile(
    r"(?im)^[^\w\n]{0,9}(?:[1I]\b[. ]*)?(?:introduction[^\w\n]*$|key ?words\b|index terms\b)"
)
_CITATION = re.compile(r"\bet al\b|\b(?:19|20)\d\d[a-z]?[)\];]")
_FEWEST_CITATIONS = 5


def without_abstract(document: Document, is_abstract: bool, exact_only: bool) -> Document:
    """Drops runs of sentences that copy a reference; lone sentences an author reused stay.

    Unless the reference `is_abstract` it may be a fair extract, such as a story's opening, so it
    counts as one only under that heading, or where it stands before a paper's body.
    """
    if not is_abstract and not _may_hold_abstract(document):
        return document
    letters = [letters_and_digits(text) for text in document.texts]
    body = b"".join(letters)
    lengths = np.array([len(sentence) for sentence in letters])
    ends = np.cumsum(lengths)
    copied = np.zeros(len(letters), bool)
    for reference in document.references:
        abstract = letters_and_digits(" ".join(reference))
        if exact_only and abstract not in body:
            continue
        for start, end, share in _copies(abstract, body):
            overlap = np.minimum(ends, end) - np.maximum(ends - lengths, start)
            run = (2 * overlap >= lengths) | (overlap >= 2 * _PROBE)
            opens = start < _OPENING_SHARE * len(body) and run.sum() > 1
            if is_abstract:
                is_copy = share >= (_HALF if opens else _NEARLY)
            else:
                is_long = len(abstract) >= _SHORTEST_ABSTRACT and len(body) >= _SHORTEST_PAPER
                is_front = opens and is_long and _precedes_paper(document, np.flatnonzero(run))
                is_headed = _is_headed(document, int(run.argmax()))
                is_copy = share >= _NEARLY and (is_headed or is_front)
            copied |= run & is_copy
    return document.keep(np.flatnonzero(~copied).tolist()) if copied.any() else document


def _may_hold_abstract(document: Document) -> bool:
    if len(document.source) >= _SHORTEST_PAPER or "abstract" in document.source.lower():
        return True
    return any(_ABSTRACT_HEADING.match(sentence.section or "") for sentence in document.sentences)


def _is_headed(document: Document, index: int) -> bool:
    """Whether "Abstract" stands over the sentence, or at its start."""
    sentence = document.sentences[index]
    nearby = document.source[max(0, sentence.start - 20) : sentence.start + 10]
    return any(_ABSTRACT_HEADING.search(text) for text in (sentence.section or "", nearby))


def _precedes_paper(document: Document, run: np.ndarray) -> bool:
    """Whether a paper's introduction is still to come, or else its title alone stands above."""
    sentences = document.sentences
    if heading := _BODY_HEADING.search(document.source):
        return heading.start() >= sentences[run[-1]].start
    for index, sentence in enumerate(sentences):
        if _BODY_HEADING.match(sentence.section or ""):
            return bool(index >= run[-1])
    above = document.texts[: run[0]]
    is_titled = bool(above) and not any(text.rstrip().endswith(".") for text in above)
    return is_titled and len(_CITATION.findall(document.source)) >= _FEWEST_CITATIONS


def _copies(abstract: bytes, body: bytes) -> list[tuple[int, int, float]]:
    """The (start, end) of each stretch of the body that follows the abstract, and what share."""
    if len(abstract) < 2 * _PROBE:
        return []
    offsets = {*range(0, len(abstract) - _PROBE, _PROBE), len(abstract) - _PROBE}
    hits = []
    for offset in offsets:
        probe, position = abstract[offset : offset + _PROBE], -_PROBE
        while (position := body.find(probe, position + _PROBE)) >= 0:
            hits.append((position, offset))
    runs: list[list[tuple[int, int]]] = []
    for position, offset in sorted(hits):
        if not runs or position - runs[-1][-1][0] > _PROBE + _GAP:
            runs.append([])
        runs[-1].append((position, offset))
    return [
        (run[0][0], run[-1][0] + _PROBE, len({offset for _, offset in run}) / len(offsets))
        for run in runs
    ]
