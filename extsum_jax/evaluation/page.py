"""An evaluation as one HTML page, with no scripts or links out."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

import numpy as np

from extsum_jax.evaluation.breakdowns import length_rows, position_rows, summary_rows
from extsum_jax.evaluation.measures import texts_of
from extsum_jax.evaluation.systems import Reference, SummaryJson, SystemResult
from extsum_jax.evaluation.tables import Rows
from extsum_jax.page import html_page, html_text

_TEXT_CHARACTERS = 6_000_000  # of summaries, which is those of about a thousand papers
_GROUP = 100  # documents that fold together
_OPEN = 5  # documents that start unfolded, at each end


def render_page(
    title: str,
    notes: Sequence[str],
    scores: Rows,
    systems: Sequence[SystemResult],
    references: Sequence[Reference],
) -> str:
    body = f"""<h1>{html_text(title)}</h1>
{"".join(map(_note, filter(None, notes)))}
{_table(scores)}
<h2>Precision, recall and redundancy</h2>
{_note("Redundancy is the share of a summary's bigrams that an earlier sentence of it holds.")}
{_table(summary_rows(systems, references))}
<h2>Where in the document the picks fall</h2>
{_table(position_rows(systems), is_shaded=True)}
<h2>Scores by document length</h2>
{_note("R-1 / R-2 (words per summary)")}
{_table(length_rows(systems, references))}
{"".join(_side_by_side(systems, references))}"""
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return html_page(f"Evaluation on {title}", body, style)


def _note(text: str) -> str:
    return f'<p class="note">{html_text(text)}</p>'


def _table(rows: Rows, is_shaded: bool = False) -> str:
    """Shaded cells hold percentages."""

    def cell(text: str) -> str:
        if not is_shaded:
            return f"<td>{html_text(text)}</td>"
        shade = min(0.8, float(text.rstrip("%")) / 50)
        return f'<td style="background:rgba(var(--shade),{shade:.2f})">{text}</td>'

    lines = ["".join(f"<th>{html_text(title)}</th>" for title in rows[0])]
    lines += [f"<th>{html_text(name)}</th>{''.join(map(cell, row))}" for name, *row in rows[1:]]
    return f'<div class="table"><table>{"".join(f"<tr>{x}</tr>" for x in lines)}</table></div>'


def _side_by_side(
    systems: Sequence[SystemResult], references: Sequence[Reference]
) -> Iterator[str]:
    """Every document has a line. Those at both ends of the order have their summaries too."""
    first, second = systems[:2]
    # As in the table, a second system is measured from the first; a lone one, from a baseline.
    gainer, base = (first, second) if second.is_context else (second, first)
    shown = [s for s in systems if not s.is_context or s is base or s.name == "oracle"]
    scores = np.array([[p["rouge"]["rouge1"] for p in s.predictions] for s in (gainer, base)])
    gains = scores[0] - scores[1]
    order = np.argsort(-gains, kind="stable").tolist()
    yield f"<h2>Documents, by the R-1 of {html_text(gainer.name)} minus {html_text(base.name)}</h2>"
    yield _note(
        f"Gains: {(gains > 0).sum():,}. Ties: {(gains == 0).sum():,}. "
        f"Losses: {(gains < 0).sum():,}. Above each summary is its R-1 / R-2 / R-Lsum. "
        "Each sentence has its number in the document, and is shaded if the oracle picked it."
    )
    kept = _room_at_each_end(order, shown, references)
    middle = range(kept, len(order) - kept)

    def entry(rank: int) -> str:
        case = order[rank]
        line = _headline(references[case], *scores[:, case])
        if rank in middle:
            return f'<p class="document">{line}</p>\n'
        is_open = not _OPEN <= rank < len(order) - _OPEN
        return _folded("document", line, _columns(case, shown, references[case]), is_open)

    def span(ranks: range) -> str:
        high, low = gains[order[ranks[0]]], gains[order[ranks[-1]]]
        return f"{ranks.start + 1:,} to {ranks.stop:,}: from {high:+.1f} to {low:+.1f}"

    def in_groups(ranks: range) -> str:
        groups = (ranks[start : start + _GROUP] for start in range(0, len(ranks), _GROUP))
        return "".join(_folded("group", span(each), "".join(map(entry, each))) for each in groups)

    ranks = range(len(order))
    if not middle:
        yield in_groups(ranks) if len(ranks) > _GROUP else "".join(map(entry, ranks))
        return
    yield _note(
        f"To keep this page light, the {len(middle):,} in the middle of the order have only their "
        "scores here. Their summaries are in the predictions folder."
    )
    yield in_groups(ranks[: middle.start])
    yield _folded("group middle", f"{span(middle)} (scores only)", in_groups(middle))
    yield in_groups(ranks[middle.stop :])


def _room_at_each_end(
    order: Sequence[int], shown: Sequence[SystemResult], references: Sequence[Reference]
) -> int:
    """How many of the first cases, and as many of the last, can have their summaries shown."""
    room = _TEXT_CHARACTERS
    for count, ends in enumerate(zip(order, reversed(order), strict=True), 1):
        for case in ends:
            summaries = [texts_of(system.predictions[case]) for system in shown]
            room -= sum(len(t) for each in (*summaries, *references[case].summaries) for t in each)
        if room <= 0:
            return count
    return len(order)


def _folded(kind: str, line: str, content: str, is_open: bool = False) -> str:
    state = " open" if is_open else ""
    return f'<details class="{kind}"{state}><summary>{line}</summary>{content}</details>\n'


def _headline(reference: Reference, score: float, base: float) -> str:
    name = f"{reference.id}: {reference.title}" if reference.title else reference.id
    kind = "gain" if score > base else "loss" if score < base else "tie"
    return (
        f'<b class="{kind}">{score - base:+.1f}</b> <bdi>{html_text(name)}</bdi> '
        f"<small>{score:.1f} against {base:.1f}; {reference.document_words:,} words in "
        f"{reference.document_sentences:,} sentences</small>"
    )


def _columns(case: int, shown: Sequence[SystemResult], reference: Reference) -> str:
    oracle = next(system.predictions[case] for system in shown if system.name == "oracle")
    best = {sentence["index"] for sentence in oracle["sentences"]}
    human = "<hr>".join(
        "".join(f'<p dir="auto">{html_text(text)}</p>' for text in summary)
        for summary in reference.summaries
    )
    columns = [f"<h3>reference <small>{reference.words:.0f} words</small></h3>{human}"]
    columns += [_column(system.name, system.predictions[case], best) for system in shown]
    query = f"<p>Query: <bdi>{html_text(reference.query)}</bdi></p>" if reference.query else ""
    return f'{query}<div class="columns">{"".join(f"<div>{each}</div>" for each in columns)}</div>'


def _column(name: str, summary: SummaryJson, best: set[int]) -> str:
    numbers = "{rouge1:.1f} / {rouge2:.1f} / {rougeLsum:.1f}".format_map(summary["rouge"])
    own = [f"{metric} {value:.3g}" for metric, value in summary.get("metrics", {}).items()]
    about = html_text("; ".join([numbers, f"{summary['words']} words", *own]))
    lines = []
    for sentence in summary["sentences"]:
        index = sentence.get("index")
        shading = ' class="best"' if index in best else ""
        number = "" if index is None else f"<small>{index + 1}</small> "
        lines.append(f'<p dir="auto"{shading}>{number}{html_text(sentence["text"])}</p>')
    return f"<h3>{html_text(name)} <small>{about}</small></h3>{''.join(lines) or _note('Empty.')}"
