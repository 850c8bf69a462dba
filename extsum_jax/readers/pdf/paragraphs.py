"""A PDF's lines become headings, paragraphs and asides."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median_high, mode
from textwrap import shorten
from typing import NamedTuple

import regex

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.apparatus import is_usual_title
from extsum_jax.readers.blocks import Block, Kind
from extsum_jax.readers.body import CAPTION, body_document
from extsum_jax.readers.hyphens import ready_for, vocabulary_of
from extsum_jax.readers.lines import BULLET, ENDS_SENTENCE, ITEM_NUMBER, SPEAKER
from extsum_jax.readers.pdf.layout import Line, page_lines, running_heads
from extsum_jax.readers.pdf.words import read_pages
from extsum_jax.readers.prose import is_prose, may_be_heading
from extsum_jax.readers.sections import SECTION_NUMBER, section_name

_HAS_WORD = regex.compile(r"\p{L}{3,}|\p{Lo}{1,2}")
_TITLE_WORDS = regex.compile(r"(?:[\d.]+ )?\p{Lu}[\p{L} ,’'/&-]{2,90}\p{L}")
_LETTER_SPACED = regex.compile(r"(?:\p{L} ){4,}\p{L}")
_WORDS_ON_A_SLIDE = 120
_TITLE_LEVEL, _BODY_LEVEL = 8, 10  # of type a fifth larger than the body's, and of the body's
_SUBSECTION = regex.compile(r"\d+\.\d|[A-Z]\. [^,]+$")
_FOOTNOTE = regex.compile(r"\d\d? ?[^\d.)]|[*∗†‡§\p{No}]")
_LEADER = regex.compile(r"\.{6}")  # leads the eye across a table


class _Body(NamedTuple):
    """How the document sets its running text."""

    size: float
    leading: float  # the distance between baselines, in font sizes
    code: bool  # typewritten throughout, so that such a font does not mean code
    font: bytes
    vocabulary: Counter[str]


def pdf_document(id: str, data: bytes) -> Document:
    """The source is the text in reading order, one paragraph a line."""
    drawn, recorded_title = read_pages(id, data)
    pages = [page_lines(page.words, number) for number, page in enumerate(drawn, start=1)]
    heads = running_heads(pages)
    lines = [line for page in pages for line in page if line not in heads]
    if not any(any(map(str.isalpha, line.text)) for line in lines):
        raise InputError(
            f"{id}: this PDF holds no text, so it is probably scanned. "
            "Run OCR on it first, for example with ocrmypdf."
        )
    if blank := sorted(set(range(1, len(pages) + 1)) - {line.page for line in lines}):
        logging.getLogger(__name__).warning(
            "%s: %d of %d pages hold no text (%s); if they are scanned, run OCR to include them.",
            *(id, len(blank), len(pages), shorten(", ".join(map(str, blank)), 40)),
        )
    words = sum(len(page.words) for page in drawn)
    is_deck = all(page.is_landscape for page in drawn) and words < _WORDS_ON_A_SLIDE * len(pages)
    blocks = list(_blocks(lines, _body(lines), is_deck))
    blocks = (
        list(_as_slides(blocks)) if is_deck else _with_abstract_named(_without_masthead(blocks))
    )
    margins = [line.text for page in pages for line in page if line in heads]
    margins += [page.across for page in drawn]
    asides = [Block(text, "aside") for text in dict.fromkeys(margins)]
    title = _title(blocks, recorded_title)
    return body_document(id, blocks + asides, typeset=not is_deck, title=title)


def _title(blocks: list[Block], recorded: str) -> str | None:
    """The recorded title if the first page bears it out, or else that page's largest heading."""
    first = [block for block in blocks if block.pages[0][1] == 1]
    if " " in recorded.strip() and section_name(recorded) in section_name(
        " ".join(block.text for block in first)
    ):
        return recorded
    large = [block for block in first if block.kind == "heading" and block.level < _TITLE_LEVEL]
    return min(large, key=lambda block: block.level).text if large else None


def _as_slides(blocks: list[Block]) -> Iterator[Block]:
    """A slide has one title; its other bold lines are claims, and its shortest ones are labels."""
    seen: set[str] = set()  # a slide that is built up in steps repeats itself
    for _, group in groupby(blocks, key=lambda block: block.pages[0][1]):
        slide = list(group)
        titles = [block for block in slide if block.kind == "heading"] or slide[:1]
        title = min(titles, key=lambda block: block.level)
        if has_title := title.kind == "heading" or (
            len(slide) > 1 and title.kind == "paragraph" and may_be_heading(title.text)
        ):
            yield replace(title, kind="heading", level=1)
        fewest = 5 if sum(block.kind != "item" for block in slide) > 5 else 2  # in a diagram
        for block in slide:
            if not (has_title and block is title):
                is_point = block.kind == "item" or len(_HAS_WORD.findall(block.text)) >= fewest
                is_new = is_point and block.text not in seen and block.kind != "aside"
                yield replace(block, kind="item" if is_new else "aside")
                seen.add(block.text)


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
    margin = max(other.right for other in [*paragraph[-3:], line])
    first_word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
    is_narrow = margin - above.left < 12 * line.size  # as on a slide; no column is
    is_full = above.right + first_word + 2 * line.size > margin and not is_narrow
    if above.bold and line.bold:
        return not SECTION_NUMBER.match(line.text)
    if above.bold != line.bold or above.code != line.code:
        return is_full and not finished and (mid_sentence or len(above.text) > 40)
    if finished:
        is_indented = line.left > above.left + 0.7 * line.size and len(paragraph) > 1
        is_labelled = ITEM_NUMBER.match(line.text) or SPEAKER.match(line.text)
        return is_full and not (is_indented or is_labelled or line.text[0] == "[")
    return is_full or mid_sentence


def _blocks(lines: list[Line], body: _Body, is_deck: bool) -> Iterator[Block]:
    running_size: float | None = None  # of the prose just above; None below a heading
    for paragraph in _paragraphs(lines, body):
        block = _block(paragraph, body)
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


def _without_masthead(blocks: list[Block]) -> list[Block]:
    """Small print that comes before the first heading, and that a large one, is the publisher's."""
    first = next((i for i, block in enumerate(blocks) if block.kind == "heading"), 0)
    if blocks[first].pages[0][1] > 1 or blocks[first].level >= _TITLE_LEVEL:
        return blocks
    above = [replace(b, kind="aside") if b.level > _BODY_LEVEL else b for b in blocks[:first]]
    return above + blocks[first:]


def _with_abstract_named(blocks: list[Block]) -> list[Block]:
    """Many journals print the abstract, above the introduction, with no heading."""
    opening = [block for block in blocks[:60] if block.pages[0][1] == 1]
    names = [section_name(block.text) for block in opening]
    if "introduction" not in names or any(name.startswith("abstract") for name in names):
        return blocks
    for index, block in enumerate(opening[: names.index("introduction")]):
        if block.kind == "paragraph" and len(block.text) > 200 and ENDS_SENTENCE.search(block.text):
            return [
                *blocks[:index],
                replace(block, text="Abstract", kind="heading"),
                *blocks[index:],
            ]
    return blocks
