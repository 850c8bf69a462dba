"""Summaries as HTML: each above its document, which is shaded by score. No scripts or links out."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple, Protocol
from uuid import uuid4

from extsum_jax.document import Document, Sentence

UNANSWERED = "Nothing here bears on the query."
_DEEPEST_SHADE = 0.3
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
  .extsum {{ --faint: #9ca3af; --accent: #fbbf24; }}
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


class Titled(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def query(self) -> str | None: ...
    @property
    def is_unanswered(self) -> bool: ...


class Summary(Titled, Protocol):
    """What the page needs of `extsum_jax.Summary`, which imports it to show itself in notebooks."""

    @property
    def document(self) -> Document: ...
    @property
    def scores(self) -> Sequence[float]: ...
    @property
    def passages(self) -> Sequence[Span] | None: ...
    @property
    def picks(self) -> Sequence[Span]: ...
    @property
    def picks_by_section(self) -> Sequence[tuple[str | None, Sequence[Span]]]: ...


class JointSummary(Titled, Protocol):
    @property
    def parts(self) -> Sequence[Summary]: ...
    @property
    def names(self) -> Sequence[str]: ...


class _Element(NamedTuple):
    """Markup to put around `source[start:end]`."""

    start: int
    end: int
    opening: str
    closing: str


def render_page(summaries: Sequence[Summary]) -> str:
    """One self-contained page. With several summaries it has an index, and documents fold."""
    if len(summaries) == 1:
        (summary,) = summaries
        return html_page(f"Summary of {summary.title}", _article(summary, "d0", is_alone=True))
    links = (
        f'<li><a href="#d{i}">{html_text(each.title)}</a></li>' for i, each in enumerate(summaries)
    )
    index = f'<nav class="extsum-index"><ol>{"".join(links)}</ol></nav>'
    articles = (_article(summary, f"d{i}") for i, summary in enumerate(summaries))
    return html_page(f"{len(summaries)} summaries", "\n".join([index, *articles]))


def render_joint_page(summary: JointSummary) -> str:
    """The summary, above each of its documents."""
    return html_page(summary.title, _joint_article(summary, "d"))


def render_fragment(summary: Summary) -> str:
    """For a notebook, where all cells share one page and so need anchors of their own."""
    return f"<style>{_style()}</style>{_article(summary, f'd{uuid4().hex}')}"


def render_joint_fragment(summary: JointSummary) -> str:
    return f"<style>{_style()}</style>{_joint_article(summary, f'd{uuid4().hex}')}"


def html_page(title: str, body: str, style: str | None = None) -> str:
    return _PAGE.format(title=html_text(title), style=style or _style(), body=body)


def _style() -> str:
    return files("extsum_jax").joinpath("page.css").read_text(encoding="utf-8")


def html_text(text: str) -> str:
    # A file's name may hold bytes that are not Unicode, and that no page can.
    return escape(text.encode(errors="replace").decode())


def _article(summary: Summary, anchor: str, is_alone: bool = False) -> str:
    document = summary.document
    relation = "of" if summary.passages is None else "passages from"
    note = f"{len(summary.picks):,} {relation} {len(summary.scores):,} sentences"
    # Only among others does a document need its folder to tell it apart.
    name = document.path.name if document.path and is_alone else document.id
    parts = []
    for heading, picks in summary.picks_by_section:
        # Neither a heading shown above nor the whole document's locates a pick.
        known = (heading, summary.title, document.top_heading)
        if heading and heading != summary.title:
            parts.append(f'<h2 dir="auto">{html_text(heading)}</h2>')
        parts.append(_list([_item(document.source, pick, anchor, known) for pick in picks]))
    parts.append(_folded_source(summary, "Document", anchor, anchor, is_open=is_alone))
    return _framed(summary, anchor, note if name == summary.title else f"{name}: {note}", parts)


def _joint_article(summary: JointSummary, anchor: str) -> str:
    items, sources = [], []
    for index, (part, name) in enumerate(zip(summary.parts, summary.names, strict=True)):
        own, known = f"{anchor}{index}", (part.title, part.document.top_heading)
        items += [_item(part.document.source, pick, own, known, name) for pick in part.picks]
        sources.append(_folded_source(part, name, own, anchor, is_open=False))
    note = f"{len(items):,} of {sum(len(part.scores) for part in summary.parts):,} sentences"
    return _framed(summary, anchor, note, [_list(items), *sources])


def _framed(summary: Titled, anchor: str, note: str, parts: list[str]) -> str:
    opening = [
        f'<h1 dir="auto">{html_text(summary.title)}</h1>',
        f'<p class="note">{html_text(note)}</p>',
    ]
    if summary.query:
        opening.append(f'<p class="query">Query: <bdi>{html_text(summary.query)}</bdi></p>')
    if summary.is_unanswered:
        opening.append(f"<p>{UNANSWERED}</p>")
    # The *_ignore classes keep a notebook from reading "$5 or $6" as a formula.
    article = f'<article class="extsum tex2jax_ignore mathjax_ignore" id="{anchor}">'
    return "\n".join([article, *opening, *parts, "</article>"])


def _folded_source(summary: Summary, name: str, anchor: str, top: str, is_open: bool) -> str:
    return f"""<details{" open" if is_open else ""}>
<summary>{html_text(name)}</summary>
<p class="note">The summary is in yellow. A deeper blue is a higher score. \
Grey text was not a candidate.</p>
<div class="source">{"".join(_marked_source(summary, summary.picks, anchor))}</div>
<a class="back" href="#{top}">↑ Summary</a>
</details>"""


def _list(items: list[str]) -> str:
    return "\n".join(["<ol>", *items, "</ol>"]) if items else ""


def _item(
    source: str, pick: Span, anchor: str, known_headings: Container[str | None], document: str = ""
) -> str:
    parts = [f'<a href="#{anchor}-{pick.start}">{html_text(source[pick.start : pick.end])}</a>']
    if isinstance(pick, Sentence):
        if pick.attribution:
            parts.insert(0, f'<span class="speaker">{html_text(pick.attribution)}</span>')
        section = None if pick.section in known_headings else pick.section
        page = f"p.\xa0{pick.page}" if pick.page else None
        if place := ", ".join(filter(None, [document, section, page])):
            parts.append(f' <span class="note">{html_text(place)}</span>')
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
        piece = html_text(source[start:end])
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
