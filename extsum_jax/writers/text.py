"""Summaries as plain text and as JSON."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from extsum_jax.summary import AnySummary, JointSummary, Summary
from extsum_jax.system.terminal import printable


def text_lines(summaries: Iterable[AnySummary], scores: bool, named: bool = False) -> Iterator[str]:
    """Each summary stands under its document's id if there are several, or if `named`."""
    several, summaries = (True, summaries) if named else _are_several(summaries)
    for summary in summaries:
        if isinstance(summary, JointSummary) and scores:
            yield from text_lines(summary.parts, scores, named=True)
            continue
        text = _scored_lines(summary) if isinstance(summary, Summary) and scores else str(summary)
        if several and isinstance(summary, Summary):
            yield printable(f"==> {summary.id} <==\n{text}\n")
        elif text or not summary.is_unanswered:
            yield printable(text)


def json_lines(summaries: Iterable[AnySummary], scores: bool) -> Iterator[str]:
    return (json.dumps(summary.to_dict(scores)) for summary in summaries)


def json_value(summaries: Iterable[AnySummary], scores: bool) -> Iterator[str]:
    """The lines of one JSON value: a lone summary's object, or else an array."""
    several, summaries = _are_several(summaries)
    for index, line in enumerate(json_lines(summaries, scores)):
        yield ("," if index else "[") + line if several else line
    if several:
        yield "]"


def _are_several(summaries: Iterable[AnySummary]) -> tuple[bool, Iterable[AnySummary]]:
    rest = iter(summaries)
    first = list(islice(rest, 2))
    return len(first) > 1, chain(first, rest)


def _scored_lines(summary: Summary) -> str:
    chosen = set(summary.indices)
    return "\n".join(
        f"{'*' if index in chosen else ' '} {summary.scores[index]:.3f} {sentence.line}"
        for index, sentence in enumerate(summary.document.sentences)
    )
