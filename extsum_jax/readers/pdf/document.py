"""A PDF becomes a Document: a paper or report, or a deck of slides."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from textwrap import shorten
from typing import NamedTuple

import regex

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.blocks import Block
from extsum_jax.readers.body import assembled_body, checked_body
from extsum_jax.readers.lines import ENDS_SENTENCE
from extsum_jax.readers.pdf.layout import Line, page_lines, running_heads
from extsum_jax.readers.pdf.paragraphs import line_blocks
from extsum_jax.readers.pdf.words import read_pages
from extsum_jax.readers.prose import may_be_heading
from extsum_jax.readers.sections import section_name

_WORD = regex.compile(r"\p{Lo}{1,2}|\p{L}[\w.]{2,}")
_WORDS_ON_A_SLIDE = 120
_TITLE_LEVEL, _BODY_LEVEL = 8, 10  # of type a fifth larger than the body's, and of the body's


class Reading(NamedTuple):
    document: Document
    blocks: list[Block]  # in the source's order
    lines: list[Line]  # which the blocks number
    pages: int


def pdf_document(id: str, data: bytes) -> Document:
    """The source is the text in reading order, one paragraph a line."""
    document, blocks, lines, pages = read_pdf(id, data)
    if blank := sorted(set(range(1, pages + 1)) - {line.page for line in lines}):
        logging.getLogger(__name__).warning(
            "%s: %d of %d pages hold no text (%s); if they are scanned, run OCR to include them.",
            *(id, len(blank), pages, shorten(", ".join(map(str, blank)), 40)),
        )
    return checked_body(document, blocks)


def read_pdf(id: str, data: bytes) -> Reading:
    drawn, recorded_title = read_pages(id, data)
    pages = [page_lines(page.words, number) for number, page in enumerate(drawn, start=1)]
    heads = running_heads(pages)
    lines = [line for page in pages for line in page if line not in heads]
    if not any(any(map(str.isalpha, line.text)) for line in lines):
        raise InputError(
            f"{id}: this PDF holds no text, so it is probably scanned. "
            "Run OCR on it first, for example with ocrmypdf."
        )
    words = sum(len(page.words) for page in drawn)
    is_deck = all(page.is_landscape for page in drawn) and words < _WORDS_ON_A_SLIDE * len(pages)
    blocks = list(line_blocks(lines, is_deck))
    blocks = (
        list(_as_slides(blocks)) if is_deck else _with_abstract_named(_without_masthead(blocks))
    )
    margins = [line.text for page in pages for line in page if line in heads]
    margins += [page.aside for page in drawn]
    asides = [Block(text, "aside") for text in dict.fromkeys(margins)]
    title = _title(blocks, recorded_title)
    return Reading(*assembled_body(id, blocks + asides, not is_deck, title), lines, len(pages))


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
                is_label = block.kind != "item" and (
                    len(_WORD.findall(block.text)) < fewest or block.text.endswith((":", "-"))
                )
                is_point = not (is_label or block.kind == "aside" or block.text in seen)
                yield replace(block, kind="item" if is_point else "aside")
                seen.add(block.text)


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
