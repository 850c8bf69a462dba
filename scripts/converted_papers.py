"""Papers converted from PDF to Markdown, without the line numbers and spaces that this leaves."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import regex

from extsum_jax.document import Document
from extsum_jax.readers.blocks import Block
from extsum_jax.readers.body import body_document
from extsum_jax.readers.markdown import markdown_blocks

# The converter puts a space wherever the font changes: "Waffle , a tool ( WST ) ."
_STRAY_SPACE = regex.compile(r"(?<=[\w)\]]) (?=,(?: |$)|\.(?: \p{Lu}|$)|\))|(?<=\() (?=\w)")
_NUMBER = regex.compile(r"(?<!\S)1?\d{1,3}(?!\S)")
_LINE_LENGTHS = range(50, 150)  # characters
_FEWEST_LINES = 30
_FIRST_YEAR = 1500


class _Number(NamedTuple):
    value: int
    position: int  # in the whole text
    block: int
    span: tuple[int, int]


def converted_paper(id: str, markdown: str) -> Document:
    blocks = [
        replace(block, text=_STRAY_SPACE.sub("", block.text))
        for block in markdown_blocks(id, markdown)
    ]
    return body_document(id, _without_line_numbers(blocks))


def _without_line_numbers(blocks: list[Block]) -> list[Block]:
    """Only where numbers count up line by line, inside paragraphs, for pages on end."""
    runs = [run for run in _counting_runs(blocks) if _numbers_lines(run)]
    if sum(a.block == b.block for run in runs for a, b in pairwise(run)) < _FEWEST_LINES:
        return blocks
    spans = defaultdict(list)
    for run in runs:
        for number in run:
            spans[number.block].append(number.span)
    return [_without(block, spans[i]) if i in spans else block for i, block in enumerate(blocks)]


def _numbers(blocks: list[Block]) -> Iterator[_Number]:
    offset = 0
    for index, block in enumerate(blocks):
        if block.kind != "aside":
            for found in _NUMBER.finditer(block.text):
                yield _Number(int(found[0]), offset + found.start(), index, found.span())
            offset += len(block.text)


def _counting_runs(blocks: list[Block]) -> list[list[_Number]]:
    """Numbers that follow one another, each at most a line after the last."""
    runs = []
    awaiting: dict[int, list[_Number]] = {}
    for number in _numbers(blocks):
        rival = awaiting.get(number.value + 1, [])
        if len(rival) > 2 and number.position - rival[-1].position < _LINE_LENGTHS.stop:
            # Lines 12 and 13 may themselves hold a 12.
            rival[-1] = min(rival[-1], number, key=partial(_misfit, rival))
            continue
        run = awaiting.pop(number.value, [])
        if not run or number.position - run[-1].position > _LINE_LENGTHS.stop:
            run = []
            runs.append(run)
        run.append(number)
        awaiting[number.value + 1] = run
    return runs


def _misfit(run: list[_Number], number: _Number) -> int:
    """How far `number` stands from where the run's last line would end if it were full."""
    full_line = max(b.position - a.position for a, b in pairwise(run[-5:-1]))
    return abs(number.position - run[-2].position - full_line)


def _numbers_lines(run: list[_Number]) -> bool:
    """Figures, steps and years are counted in prose too."""
    lines = sum(b.position - a.position in _LINE_LENGTHS for a, b in pairwise(run))
    return run[0].value < _FIRST_YEAR and lines >= (6 if run[0].value < 20 else 1)


def _without(block: Block, spans: list[tuple[int, int]]) -> Block:
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(block.text)]
    kept = (block.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return replace(block, text=" ".join("".join(kept).split()))
