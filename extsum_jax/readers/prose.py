"""Tells running text from labels, names and data, in any format."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import regex

from extsum_jax.readers.blocks import Block, text_blocks
from extsum_jax.readers.lines import ENDS_SENTENCE

logger = logging.getLogger(__name__)

_SMALL_WORD = regex.compile(r"(?<!\S)\p{Ll}[\p{L}\p{M}'’-]*+(?![@/]|\.\w)|(?:\p{Lo}\p{M}*){2}")
_STOP = regex.compile(r"\p{Sentence_Terminal}(?:\W|\Z)|[。！？]")
_CODE = regex.compile(r"[{}=_\\]|;$|\w\(|//|::| [#+] ", regex.MULTILINE)
_SAMPLE = 2_000  # characters
_LONGEST_HEADING = 100  # characters
_FEWEST_WORTH_A_WARNING = 100  # characters


def is_prose(text: str) -> bool:
    """Whether the text is sentences, which names, addresses and labels are not."""
    sample = text[:_SAMPLE]
    small = len(_SMALL_WORD.findall(sample))
    is_stopped = ENDS_SENTENCE.search(text) or (small >= 5 and _STOP.search(sample))
    words = len(sample.split()) + 4 * len(_CODE.findall(sample))
    return small >= (2 if is_stopped else 10) and small >= 0.4 * words


def is_paragraph_of_prose(block: Block) -> bool:
    """Whether the block is too long and well finished to be a title or an address."""
    return len(block.text) > 60 and block.text.endswith((".", "。")) and is_prose(block.text)


def table_row(cells: Sequence[str]) -> Iterator[Block]:
    """A row of data is one aside; a cell of prose is body text."""
    if not any(map(is_prose, cells)):
        yield Block(" | ".join(" ".join(cell.split()) for cell in cells), "aside")
        return
    for cell in cells:
        yield from text_blocks(cell, "item" if is_prose(cell) else "aside")


def may_be_heading(text: str) -> bool:
    """Whether a line set in bold is a heading, which many writers make with the bold button."""
    return (
        0 < len(text) < _LONGEST_HEADING
        and not text[0].islower()
        and any(map(str.isalpha, text))
        and (text.isupper() or not ENDS_SENTENCE.search(text))
    )


def warn_of_prose_set_aside(id: str, body: Iterable[str], asides: Iterable[str]) -> None:
    """Says so if more than 40% of the prose can never be picked."""
    unread = sum(len(text) for text in asides if is_prose(text))
    total = unread + sum(map(len, body))
    if unread >= _FEWEST_WORTH_A_WARNING and unread > 0.4 * total:
        logger.warning(
            "%s: %d%% of the prose was set aside as not part of the body; "
            "--format html shows it in grey.",
            *(id, 100 * unread / total),
        )
