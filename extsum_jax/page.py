"""Summaries as HTML: each above its document, which is shaded by score. No scripts or links out."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple, Protocol
from uuid import uuid4

from extsum_jax.document import Document, Sentence

_DEEPEST_SHADE = 0.55
_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}
:root {{ color-scheme: light dark; }}
body {{ margin: 2.5rem 1.2rem; }}
@media (prefers-color-scheme: dark) {{
  .extsum {{ --shade: 190, 120, 0; --faint: #9ca3af; --accent: #fbbf24; }}
}}
</style>
</head>
<body>
{body}
</body>
</html>
"""


class Span(Protocol):
    """A sentence or a passage: `source[start:end]`."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Summary(Protocol):
    """What the page needs of `extsum_jax.Summary`, which imports it to show itself in notebooks."""

    @property
    def document(self) -> Document: ...
    @property
    def indices(self) -> Sequence[int]: ...
    @property
    def scores(self) -> Sequence[float]: ...
    @property
    def passages(self) -> Sequence[Span] | None: ...


class _Element(NamedTuple):
    """Markup to put around `source[start:end]`."""

    start: int
    end: int
    opening: str
    closing: str


def render_page(summaries: Sequence[Summary]) -> str:
    """One self-contained page. With several summaries it has an index, and documents fold."""
    alone = len(summaries) == 1
    parts = [_article(summary, f"d{i}", unfolded=alone) for i, summary in enumerate(summaries)]
    names = [summary.document.title or summary.document.id for summary in summaries]
    if not alone:
        links = (f'<li><a href="#d{i}">{_text(name)}</a></li>' for i, name in enumerate(names))
        parts.insert(0, f'<nav class="extsum-index"><ol>{"".join(links)}</ol></nav>')
    title = f"Summary of {names[0]}" if alone else f"{len(summaries)} summaries"
    return _PAGE.format(title=_text(title), style=_style(), body="\n".join(parts))


def render_fragment(summary: Summary) -> str:
    """For a notebook, where all cells share one page and so need anchors of their own."""
    return f"<style>{_style()}</style>{_article(summary, f'd{uuid4().hex}', unfolded=False)}"


def _style() -> str:
    return files("extsum_jax").joinpath("page.css").read_text(encoding="utf-8")


def _text(text: str) -> str:
    # A file's name may hold bytes that are not Unicode, and that no page can.
    return escape(text.encode(errors="replace").decode())


def _article(summary: Summary, anchor: str, unfolded: bool) -> str:
    document = summary.document
    chosen = [document.sentences[index] for index in summary.indices]
    picks: Sequence[Span] = chosen if summary.passages is None else summary.passages
    top_heading = _top_heading(document)
    items = "\n".join(_item(document.source, pick, anchor, top_heading) for pick in picks)
    relation = "of" if summary.passages is None else "passages from"
    count = f"{len(picks):,} {relation} {len(summary.scores):,} sentences"
    note = f"{_text(document.id)}: {count}" if document.title else count
    # The *_ignore classes keep a notebook from reading "$5 or $6" as a formula.
    return f"""<article class="extsum tex2jax_ignore mathjax_ignore" id="{anchor}">
<h1>{_text(document.title or document.id)}</h1>
<p class="note">{note}</p>
<ol>
{items}
</ol>
<details{" open" if unfolded else ""}>
<summary>Document</summary>
<p class="note">A deeper shade is a higher score. The summary is underlined. \
Grey text was not a candidate.</p>
<div class="source">{"".join(_marked_source(summary, picks, anchor))}</div>
</details>
</article>"""


def _top_heading(document: Document) -> str | None:
    """The heading that the whole document stands under, which therefore locates nothing."""
    if document.headings and document.headings[0].start == 0:
        first, *others = document.headings
        return first.title if all(first.level < other.level for other in others) else None
    return None


def _item(source: str, pick: Span, anchor: str, top_heading: str | None) -> str:
    parts = [f'<a href="#{anchor}-{pick.start}">{_text(source[pick.start : pick.end])}</a>']
    if isinstance(pick, Sentence):
        if pick.attribution:
            parts.insert(0, f'<span class="speaker">{_text(pick.attribution)}</span>')
        section = None if pick.section == top_heading else pick.section
        if place := ", ".join(filter(None, [section, f"p.\xa0{pick.page}" if pick.page else None])):
            parts.append(f' <span class="note">{_text(place)}</span>')
    return f'<li dir="auto">{"".join(parts)}</li>'


def _marked_source(summary: Summary, picks: Sequence[Span], anchor: str) -> Iterator[str]:
    """A passage may cross sentences, so the source is cut wherever any element starts or ends."""
    source = summary.document.source
    shaded = [
        _Element(
            sentence.start,
            sentence.end,
            f'<span class="sentence" title="score {score:.3g}" '
            f'style="background:rgba(var(--shade),{shade:.2f})">',
            "</span>",
        )
        for sentence, score, shade in zip(
            summary.document.sentences, summary.scores, _shades(summary.scores), strict=True
        )
    ]
    headings = [
        _Element(heading.start, heading.end, '<span class="heading">', "</span>")
        for heading in summary.document.headings
    ]
    marks = [_Element(pick.start, pick.end, "<mark>", "</mark>") for pick in picks]
    layers = [sorted(marks), sorted(shaded + headings)]  # the inner one first
    cuts = {0, len(source), *(cut for layer in layers for element in layer for cut in element[:2])}
    targets = {pick.start for pick in picks}
    for start, end in pairwise(sorted(cuts)):
        piece = _text(source[start:end])
        for layer in layers:
            index = bisect_right(layer, start, key=lambda element: element.start) - 1
            if index >= 0 and end <= layer[index].end:
                piece = layer[index].opening + piece + layer[index].closing
        if start in targets:
            piece = piece.replace("<mark>", f'<mark id="{anchor}-{start}">')
        yield piece


def _shades(scores: Sequence[float]) -> list[float]:
    """By rank, since models score on different scales; cubed, so that the best stand out."""
    comparable = [-math.inf if math.isnan(score) else score for score in scores]
    ordered = sorted(comparable)
    top = max(bisect_left(ordered, max(ordered, default=0)), 1)
    return [_DEEPEST_SHADE * (bisect_left(ordered, score) / top) ** 3 for score in comparable]
