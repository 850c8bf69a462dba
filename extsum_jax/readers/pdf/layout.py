"""Words become lines in reading order, and running heads and page numbers are found."""

import unicodedata
from collections import Counter
from itertools import pairwise, takewhile
from statistics import median_high
from typing import NamedTuple

import regex

from extsum_jax.readers.pdf.columns import regions
from extsum_jax.readers.pdf.words import Word, shift_of

_PAGE_NUMBER = regex.compile(r"(?i)(?:page )?[-–— ]*(?:\d+|[ivx]+)(?: ?(?:of|/) ?\d+)?[-–— ]*")
_COUNT = regex.compile(r"[0-9]{1,5}")
_FEWEST_NUMBERED_LINES = 15


class Line(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    code: bool
    tabular: bool  # has gaps too wide to be spaces
    page: int
    fonts: frozenset[bytes]
    bold_opening: str
    words: tuple[Word, ...]


def page_lines(words: list[Word], page: int) -> list[Line]:
    """A line runs from one side of its column to the other."""
    pieces = _pieces(_with_shifts_joined(_with_drop_caps_joined(_without_line_numbers(words))))
    rows: list[list[Word]] = []
    for region in regions(pieces):
        for index, piece in enumerate(region):
            if index and _follows(rows[-1][-1], piece[0]):
                rows[-1] += piece
            else:
                rows.append(list(piece))
    return [_line(row, page) for row in rows]


def _without_line_numbers(words: list[Word]) -> list[Word]:
    """A manuscript counts its lines in the left margin, where nothing else stands."""
    margin = min((word.left for word in words if not word.text.isdecimal()), default=0)
    numbers = [word for word in words if word.right < margin and _COUNT.fullmatch(word.text)]
    counted = sum(int(b.text) == int(a.text) + 1 for a, b in pairwise(numbers))
    # A numbered list has lines between its numbers.
    lines = {round(word.baseline) for word in words if word.left < margin + 2 * word.size}
    if counted < max(_FEWEST_NUMBERED_LINES, len(lines) / 2):
        return words
    in_margin = set(numbers)
    return [word for word in words if word not in in_margin]


def _with_drop_caps_joined(words: list[Word]) -> list[Word]:
    """A paragraph's first letter, set two or more lines tall, is drawn apart from its word."""
    joined = words[:1]
    for letter, word in pairwise(words):
        whole = letter.text + word.text
        if (
            len(letter.text) == 1
            and letter.text.isupper()
            and word.text[0].isalpha()
            and letter.size > 2 * word.size
            and word.size / 2 < letter.baseline - word.baseline < letter.size
            and abs(word.left - letter.right) < word.size
            # "A" and "I" may be words themselves.
            and (letter.text not in "AI" or any(w.text.lower() == whole.lower() for w in words))
        ):
            joined[-1] = word._replace(text=whole, left=letter.left)
        else:
            joined.append(word)
    return joined


def _with_shifts_joined(words: list[Word]) -> list[Word]:
    """PDFium may see a space before a superscript or subscript."""
    joined = words[:1]
    for word in words[1:]:
        last = joined[-1]
        shift = shift_of(word, last)
        if shift is not str and -last.size < word.left - last.right < 0.4 * last.size:
            joined[-1] = last._replace(text=last.text + shift(word.text), right=word.right)
        else:
            joined.append(word)
    return joined


def _follows(word: Word, next_word: Word) -> bool:
    size = max(word.size, next_word.size)
    return abs(next_word.baseline - word.baseline) < 0.7 * size and (
        next_word.left > word.left - 2 * size or _is_right_to_left(word.text + next_word.text)
    )


def _is_right_to_left(text: str) -> bool:
    return bool(regex.search(r"[\p{Arabic}\p{Hebrew}]", text))


def _pieces(words: list[Word]) -> list[list[Word]]:
    """Runs of words with no gap that could be the one between columns."""
    pieces = [[word] for word in words[:1]]
    for word, next_word in pairwise(words):
        if _follows(word, next_word) and next_word.left - word.right < 0.85 * word.size:
            pieces[-1].append(next_word)
        else:
            pieces.append([next_word])
    return pieces


def _line(words: list[Word], page: int) -> Line:
    size = median_high(word.size for word in words for _ in word.text)
    lettered = [word for word in words if any(map(str.isalpha, word.text))] or words
    gaps = [b.left - a.right for a, b in pairwise(words[1:])]  # a label may stand apart
    return Line(
        words[0].text + "".join(_space_between(a, b) + b.text for a, b in pairwise(words)),
        min(word.left for word in words),
        max(word.right for word in words),
        median_high(word.baseline for word in words),
        size,
        bold=all(word.bold for word in lettered),
        code=all(word.code for word in lettered),
        tabular=bool(gaps) and max(gaps) > max(2 * size, 1.5 * min(gaps) if gaps[2:] else 0),
        page=page,
        fonts=frozenset(word.font for word in lettered),
        bold_opening=" ".join(word.text for word in takewhile(lambda word: word.bold, words)),
        words=tuple(words),
    )


def _space_between(word: Word, next_word: Word) -> str:
    """PDFium sees a space after any raised or lowered letter, even before a full stop."""
    touches = next_word.left - word.right < 0.15 * next_word.size
    is_shifted = unicodedata.category(word.text[-1]) == "No"
    return "" if (touches or is_shifted) and next_word.text[0] in ".,;:)" else " "


def running_heads(pages: list[list[Line]]) -> set[Line]:
    """What stands apart at the top or bottom, at a height where such lines repeat."""
    edges = [line for lines in pages for line in _edge_lines(lines)]
    counts = Counter(map(_pattern, edges))
    repeated = {
        line for line in edges if counts[_pattern(line)] > 1 or _PAGE_NUMBER.fullmatch(line.text)
    }
    at_height = Counter(round(line.baseline) for line in edges)
    repeated_at_height = Counter(round(line.baseline) for line in repeated)
    return repeated | {
        line
        for line in edges
        if 2 * repeated_at_height[round(line.baseline)] > at_height[round(line.baseline)]
    }


def _pattern(line: Line) -> tuple[str, int]:
    return regex.sub(r"\d+", "", line.text).strip(), round(line.baseline)


def _is_title(line: Line, usual_size: float) -> bool:
    """Chapters open at the same height too, but in large type and without the page's number."""
    words = line.text.split()
    return line.size >= 1.3 * usual_size and str(line.page) not in (words[0], words[-1])


def _edge_lines(lines: list[Line]) -> list[Line]:
    """Up to three rows at either end of a page, if clear space parts them from the rest."""
    downwards = sorted({round(line.baseline) for line in lines})
    size = median_high(line.size for line in lines) if lines else 0
    heights: set[int] = set()
    for ordered in (downwards, downwards[::-1]):
        for count, (outer, inner) in enumerate(pairwise(ordered[:4]), start=1):
            if abs(inner - outer) > 1.7 * size:
                heights.update(ordered[:count])
                break
    return [line for line in lines if round(line.baseline) in heights and not _is_title(line, size)]
