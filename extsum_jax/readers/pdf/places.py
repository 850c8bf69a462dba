"""Where on its pages a stretch of a PDF's source is printed."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby
from statistics import median_high
from typing import NamedTuple
from unicodedata import east_asian_width

import regex

from extsum_jax.readers.pdf.document import read_pdf
from extsum_jax.readers.pdf.layout import Line
from extsum_jax.readers.pdf.words import Word

_SPACING = regex.compile(r"[\s‐-]+")  # all that joining words and lines may add or remove
_ASCENT, _DESCENT = 0.8, 0.22  # in font sizes

Point = tuple[float, float]  # in the page's own coordinates, however it is turned for viewing


class Place(NamedTuple):
    """Part of one line."""

    page: int
    corners: tuple[Point, Point, Point, Point]  # as read: upper left and right, then lower


class Places:
    """Reads the PDF as `pdf_document` does, and keeps which words made each block."""

    def __init__(self, id: str, data: bytes) -> None:
        reading = read_pdf(id, data)
        self.source = reading.document.source
        self._blocks, self._lines = reading.blocks, reading.lines
        self._starts = list(accumulate((len(b.text) + 2 for b in self._blocks), initial=0))

    def of(self, start: int, end: int) -> Iterator[Place]:
        """The places of `source[start:end]`, in reading order."""
        for index in range(bisect_right(self._starts, start) - 1, len(self._blocks)):
            block, offset = self._blocks[index], self._starts[index]
            if offset >= end:
                return
            lines = [self._lines[number] for number in block.lines]
            # A run-in heading is cut off the front of its paragraph, which keeps all the lines.
            cut = "".join(_squeezed(line.text) for line in lines).rfind(_squeezed(block.text))
            if cut >= 0:
                before, through = (block.text[: max(0, at - offset)] for at in (start, end))
                yield from _places(
                    lines, cut + len(_squeezed(before)), cut + len(_squeezed(through))
                )


def _squeezed(text: str) -> str:
    return _SPACING.sub("", text)


def _places(lines: list[Line], first: int, last: int) -> Iterator[Place]:
    """Of the lines' characters from `first` up to `last`, counted without spacing."""
    seen = 0
    for line in lines:
        covered = []
        for word in line.words:
            text = _squeezed(word.text)
            if text and seen < last and first < seen + len(text):
                covered.append(_part(word, text, max(0, first - seen), last - seen))
            seen += len(text)
        for _, run in groupby(covered, lambda word: round(word.angle, 3)):
            yield _place(list(run), line)


def _part(word: Word, text: str, first: int, last: int) -> Word:
    """A sentence may end inside a word, as in Chinese, where a line has no spaces."""
    widths = list(accumulate((1 + (east_asian_width(c) in "WF") for c in text), initial=0))
    scale = (word.right - word.left) / widths[-1]
    left, right = (word.left + scale * widths[min(at, len(text))] for at in (first, last))
    return word._replace(left=left, right=right)


def _place(words: list[Word], line: Line) -> Place:
    cos, sin = math.cos(words[0].angle), math.sin(words[0].angle)
    left, right = min(word.left for word in words), max(word.right for word in words)
    baseline = median_high(word.baseline for word in words)
    top, bottom = baseline - _ASCENT * line.size, baseline + _DESCENT * line.size

    def point(along: float, down: float) -> Point:
        return along * cos + down * sin, along * sin - down * cos

    corners = point(left, top), point(right, top), point(left, bottom), point(right, bottom)
    return Place(line.page, corners)
