"""A PDF's lines become headings, paragraphs and asides."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from statistics import median_high, mode
from typing import NamedTuple

import regex

from extsum_jax.readers.apparatus import is_usual_title
from extsum_jax.readers.blocks import Block, Kind
from extsum_jax.readers.body import CAPTION
from extsum_jax.readers.hyphens import ready_for, vocabulary_of
from extsum_jax.readers.lines import BULLET, ENDS_SENTENCE, ITEM_NUMBER, SPEAKER
from extsum_jax.readers.pdf.layout import Line
from extsum_jax.readers.prose import is_prose
from extsum_jax.readers.sections import SECTION_NUMBER, section_name

_HAS_WORD = regex.compile(r"\p{L}{3}|\p{Lo}")
_TITLE_WORDS = regex.compile(r"(?:[\d.]+ )?\p{Lu}[\p{L} ,’'/&-]{2,90}\p{L}")
_LETTER_SPACED = regex.compile(r"(?:\p{L} ){4,}\p{L}")
_SUBSECTION = regex.compile(r"\d+\.\d|[A-Z]\. [^,]+$")
_FOOTNOTE = regex.compile(r"\d\d? ?[^\d.)]|[*∗†‡§\p{No}]")
_FIELD = regex.compile(r"\p{Lu}[\w -]{1,25}:(?: |$)")
_LEADER = regex.compile(r"\.{6}")  # leads the eye across a table


class _Body(NamedTuple):
    """How the document sets its running text."""

    size: float
    leading: float  # the distance between baselines, in font sizes
    code: bool  # typewritten throughout, so that such a font does not mean code
    font: bytes
    vocabulary: Counter[str]


def _body(lines: list[Line]) -> _Body:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += 0 if line.tabular else len(line.text)
    # Long references in small print can outweigh the body, but headings never come close.
    size = max(size for size, count in sizes.items() if 2 * count >= max(sizes.values()))
    steps = [
        round((below.baseline - above.baseline) / size, 2)
        for above, below in pairwise(lines)
        if above.size == below.size == size and not ENDS_SENTENCE.search(above.text)
    ]
    return _Body(
        size,
        mode([step for step in steps if 0.9 < step < 3] or [1.2]),
        4 * sum(line.code for line in lines) > 3 * len(lines),
        mode([font for line in lines if line.size == size for font in sorted(line.fonts)]),
        vocabulary_of("\n".join(line.text for line in lines)),
    )


def _paragraphs(lines: list[Line], body: _Body) -> Iterator[list[Line]]:
    paragraph = lines[:1]
    for line in lines[1:]:
        if _continues(paragraph, line, body):
            paragraph.append(line)
        else:
            yield paragraph
            paragraph = [line]
    yield paragraph


def _continues(paragraph: list[Line], line: Line, body: _Body) -> bool:
    above = paragraph[-1]
    finished = bool(ENDS_SENTENCE.search(above.text)) or above.text.endswith(":")
    mid_sentence = not finished and line.text[0].islower()
    if abs(line.size - above.size) > (0.15 if mid_sentence else 0.04) * above.size:
        return False
    if BULLET.match(line.text) and line.text[0] not in "–—+>":
        return False
    step = (line.baseline - above.baseline) / line.size
    if step < 0 or line.page != above.page:  # a new column or page
        is_running = len(paragraph) > 1 and len(above.text) > 0.8 * len(paragraph[-2].text)
        return (
            is_running
            and not (finished or line.bold or line.tabular or line.code)
            and not (CAPTION.match(line.text) or CAPTION.match(paragraph[0].text))
        )
    if step > body.leading * (1.45 if mid_sentence else 1.2):
        return False
    if _FIELD.match(paragraph[0].text) and _FIELD.match(line.text):
        return False
    margin = max(other.right for other in [*paragraph[-3:], line])
    first_word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
    is_narrow = margin - above.left < 12 * line.size  # as on a slide; no column is
    is_full = above.right + first_word + 2 * line.size > margin and not is_narrow
    if above.bold and line.bold:
        return not SECTION_NUMBER.match(line.text)
    if above.bold != line.bold or above.code != line.code:
        return is_full and not finished and (mid_sentence or len(above.text) > 40)
    if finished and line.fonts.isdisjoint(above.fonts):
        return False
    if finished:
        is_indented = line.left > above.left + 0.7 * line.size and len(paragraph) > 1
        is_labelled = ITEM_NUMBER.match(line.text) or SPEAKER.match(line.text)
        return is_full and not (is_indented or is_labelled or line.text[0] == "[")
    return is_full or mid_sentence


def line_blocks(lines: list[Line], is_deck: bool) -> Iterator[Block]:
    """The blocks that the lines make. A deck of slides has no small print."""
    body = _body(lines)
    running_size: float | None = None  # of the prose just above; None below a heading
    numbers = iter(range(len(lines)))
    for paragraph in _paragraphs(lines, body):
        block = replace(_block(paragraph, body), lines=tuple(islice(numbers, len(paragraph))))
        size = median_high(line.size for line in paragraph)
        # Abstracts and quotations are set small too, but footnotes interrupt larger text.
        is_note = size < 0.93 * (running_size or size) and (
            _FOOTNOTE.match(block.text) or len(block.text) < 200
        )
        is_label = (
            block.kind == "paragraph"
            and not ENDS_SENTENCE.search(block.text)
            and not is_prose(block.text)
        )
        if block.kind == "heading":
            running_size = None
        elif size < 0.93 * body.size and (is_note or is_label) and not is_deck:
            block = replace(block, kind="aside")
        elif block.kind == "paragraph":
            running_size = size
        yield from _without_run_in_heading(block, paragraph[0].bold_opening)


def _without_run_in_heading(block: Block, opening: str) -> list[Block]:
    """Bold words that open a paragraph would otherwise be read into its first sentence."""
    rest = block.text.removeprefix(opening + " ")
    is_run_in = rest != block.text and _TITLE_WORDS.fullmatch(opening.rstrip("."))
    if block.kind != "paragraph" or not is_run_in or not regex.match(r"\p{Lu}", rest):
        return [block]
    pages = tuple((max(0, start - len(opening) - 1), page) for start, page in block.pages)
    kind: Kind = "heading" if section_name(opening) == "abstract" else "aside"
    return [replace(block, text=opening, kind=kind), replace(block, text=rest, pages=pages)]


def _block(lines: list[Line], body: _Body) -> Block:
    text, pages = lines[0].text, [(0, lines[0].page)]
    for line in lines[1:]:
        text = ready_for(text, line.text, body.vocabulary)
        if line.page != pages[-1][1]:
            pages.append((len(text), line.page))
        text += line.text
    if _LETTER_SPACED.fullmatch(text) and is_usual_title(text.replace(" ", "")):
        text = text.replace(" ", "")
    size = median_high(line.size for line in lines) / body.size
    kind = _kind(text, lines, size, body)
    if kind == "aside" and lines[0].code:
        text = "\n".join(line.text for line in lines)
    # Larger type is nearer the top of the outline.
    return Block(text, kind, max(1, round(20 - 10 * size)), tuple(pages))


def _kind(text: str, lines: list[Line], size: float, body: _Body) -> Kind:
    if 2 * sum(line.tabular or (line.code and not body.code) for line in lines) > len(lines):
        return "aside"
    if _LEADER.search(text):
        return "aside"
    if BULLET.match(text):
        return "item"
    return "heading" if _is_heading(text, lines, size, body) else "paragraph"


def _is_heading(text: str, lines: list[Line], size: float, body: _Body) -> bool:
    # Fonts often have meaningless names, but a heading's is not the body's.
    is_set_apart = not any(body.font in line.fonts for line in lines)
    if is_usual_title(text) and text[-1].isalpha() and (is_set_apart or text.isupper()):
        return True
    is_short = len(lines) <= (5 if size > 1.3 else 3) and len(text) < (250 if size > 1.3 else 160)
    if not is_short or size < 0.75 or text[0].islower() or not _HAS_WORD.search(text):
        return False
    finished, number = ENDS_SENTENCE.search(text), SECTION_NUMBER.match(text)
    if size > 1.12 or all(line.bold for line in lines):
        is_figure_label = size < 0.88 and not (number or text.isupper())
        return not is_figure_label and bool(number or not finished or size > 1.3)
    if is_set_apart and size > 0.85 and len(lines[0].fonts) == 1 and _TITLE_WORDS.fullmatch(text):
        return True
    # Small capitals may not show in the font, so the numbering has to tell.
    if not number or finished or len(text) > 70 or not text[number.end()].isupper():
        return False
    return text.isupper() or bool(_SUBSECTION.match(text))
