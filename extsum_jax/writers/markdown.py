"""Summaries as Markdown: a list under the document's title, with speakers, times and pages."""

import re
from collections.abc import Iterable, Iterator

from extsum_jax.document import Sentence
from extsum_jax.page import UNANSWERED
from extsum_jax.summary import AnySummary, JointSummary, Passage, Summary
from extsum_jax.system.markdown import markdown_text

# Where a backslash keeps the start of an item from opening a list or a quotation.
_BLOCK_MARK = re.compile(r"^(?=[->+])|^\d+(?=[.)](?: |$))")


def markdown_lines(summaries: Iterable[AnySummary], scores: bool) -> Iterator[str]:
    for index, summary in enumerate(summaries):
        yield "\n" * bool(index) + "\n\n".join(filter(None, _blocks(summary, scores)))


def _blocks(summary: AnySummary, scores: bool) -> Iterator[str]:
    yield f"# {_escaped(summary.title)}"
    if summary.query:
        yield f"**Query:** {_escaped(summary.query)}"
    if summary.is_unanswered:
        yield f"*{UNANSWERED}*"
    if isinstance(summary, JointSummary):
        named = zip(summary.parts, summary.names, strict=True)
        yield "\n".join(
            _item(part, pick, scores, name) for part, name in named for pick in part.picks
        )
        return
    for title, picks in summary.picks_by_section:
        if title and title != summary.title:
            yield f"## {_escaped(title)}"
        yield "\n".join(_item(summary, pick, scores) for pick in picks)


def _item(summary: Summary, pick: Sentence | Passage, scores: bool, source: str = "") -> str:
    who, notes = "", [source]
    if isinstance(pick, Sentence):
        who = pick.attribution and f"**{_escaped(pick.attribution)}** "
        notes.append(f"p. {pick.page}" if pick.page else "")
    if scores:
        notes.append(f"score {summary.score_of(pick):.3f}")
    note = _escaped(", ".join(filter(None, notes)))
    return f"- {who}{_escaped(pick.text)}" + (f" *({note})*" if note else "")


def _escaped(text: str) -> str:
    return _BLOCK_MARK.sub(r"\g<0>\\", markdown_text(text))
