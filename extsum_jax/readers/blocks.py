"""Every markup reader yields Blocks; here they become a Document."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from extsum_jax.document import Document, Heading, Sentence, attribution
from extsum_jax.readers.language import language_of
from extsum_jax.readers.lines import paragraphs, unwrap
from extsum_jax.readers.sentences import split_run

Kind = Literal["heading", "paragraph", "item", "aside"]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a list item, or an aside: text shown but never picked."""

    text: str
    kind: Kind = "paragraph"
    level: int = 0  # of a heading
    pages: tuple[tuple[int, int], ...] = ()  # (offset in `text`, number of the page begun there)
    speaker: str | None = None
    times: tuple[tuple[int, str], ...] = ()  # (offset in `text`, time of the words begun there)
    lines: tuple[int, ...] = ()  # which of a PDF's lines it was made from

    def page_at(self, offset: int) -> int | None:
        return _latest(self.pages, offset)

    def time_at(self, offset: int) -> str | None:
        return _latest(self.times, offset)


def _latest(marks: tuple[tuple[int, Value], ...], offset: int) -> Value | None:
    count = bisect_right(marks, offset, key=lambda mark: mark[0])
    return marks[count - 1][1] if count else None


def text_blocks(text: str, kind: Kind) -> Iterator[Block]:
    """A paragraph whose line breaks may only wrap it, or may part turns and list items."""
    for lines in paragraphs(text):
        for start, end in unwrap(text, lines):
            yield Block(" ".join(text[start:end].split()), kind)


def assemble(id: str, blocks: Iterable[Block], title: str | None = None) -> Document:
    """A document whose source is the blocks' text, with a blank line between them.

    A block's speaker and time stand before it in the source, outside its sentences.
    """
    blocks = list(blocks)
    language = language_of("\n".join(block.text for block in blocks if block.kind != "aside"))
    texts, sentences, headings = [], [], []
    offset, section = 0, None
    for block in blocks:
        label = attribution(block.speaker, block.time_at(0))
        offset += len(label)
        if block.kind == "heading":
            section = block.text
            headings.append(Heading(section, block.level, offset, offset + len(section)))
        elif block.kind != "aside":
            for start, end in split_run(block.text, 0, len(block.text), language):
                place = (section, block.page_at(start), block.speaker, block.time_at(start))
                text = block.text[start:end]
                sentences.append(Sentence(text, offset + start, offset + end, *place))
        texts.append(label + block.text)
        offset += len(block.text) + 2
    title = " ".join((title or "").split()) or None
    return Document(id, "\n\n".join(texts), tuple(sentences), headings=tuple(headings), title=title)
