"""Summaries as plain text and as JSON."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from extsum_jax.summary import AnySummary, JointSummary, Summary
from extsum_jax.system.terminal import printable


def text_lines(summaries: Iterable[AnySummary], scores: bool, named: bool = False) -> Iterator[str]:
    """Each summary stands under its document's id if there are several, or if `named`."""
    rest = iter(summaries)
    first = [] if named else list(islice(rest, 2))
    several = named or len(first) > 1
    for summary in chain(first, rest):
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
    lines = json_lines(summaries, scores)
    first = list(islice(lines, 2))
    if len(first) < 2:
        yield from first or ["[]"]
        return
    for index, line in enumerate(chain(first, lines)):
        yield ("," if index else "[") + line
    yield "]"


def _scored_lines(summary: Summary) -> str:
    chosen = set(summary.indices)
    return "\n".join(
        f"{'*' if index in chosen else ' '} {summary.scores[index]:.3f} {sentence.line}"
        for index, sentence in enumerate(summary.document.sentences)
    )
