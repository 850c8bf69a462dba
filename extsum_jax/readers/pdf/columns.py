"""The order in which to read a page that has columns, which a file may draw line by line."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator

import regex

from extsum_jax.readers.pdf.words import Word

Piece = list[Word]  # a run of words with no gap that could be the one between columns

# A list's numbers and a transcript's names stand in a column, but belong to their lines.
_LABEL = regex.compile(r"\W*(?:\w{0,3}|[\d.:]+)\W*|.*:")
_MID_SENTENCE = regex.compile(r"[\p{Ll}\p{Lo}]")
_DEEPEST = 4
_SLACK = 3  # points


def regions(pieces: list[Piece], depth: int = 0) -> Iterator[list[Piece]]:
    """The page's columns and what lies between them, in reading order, each as it is drawn."""
    starts = Counter(round(piece[0].left) for piece in pieces if not _is_label(piece))
    gutters = [start - _SLACK for start, _ in starts.most_common(8)] if depth < _DEEPEST else []
    options = [_bands(pieces, gutter) for gutter in gutters]
    sizes = [sum(len(band) for band, in_columns in bands if in_columns) for bands in options]
    if not any(sizes):
        yield pieces
        return
    best = max(range(len(sizes)), key=lambda i: (sizes[i], -gutters[i]))
    for band, in_columns in options[best]:
        if in_columns:
            yield from regions([p for p in band if p[0].left < gutters[best]], depth + 1)
            yield from regions([p for p in band if p[0].left >= gutters[best]], depth + 1)
        else:
            yield from regions(band, depth + 1)


def _is_label(piece: Piece) -> bool:
    return len(piece) <= 3 and bool(_LABEL.fullmatch(" ".join(word.text for word in piece)))


def _bands(pieces: list[Piece], gutter: float) -> list[tuple[list[Piece], bool]]:
    """Whatever crosses the gutter divides the page into bands; some of those are in columns."""
    crossing = [piece[0].left < gutter < piece[-1].right for piece in pieces]
    dividers = sorted(round(p[0].baseline) for p, c in zip(pieces, crossing, strict=True) if c)
    places = [
        2 * bisect_left(dividers, round(piece[0].baseline)) + crosses
        for piece, crosses in zip(pieces, crossing, strict=True)
    ]
    at_place = defaultdict(list)
    for piece, place in zip(pieces, places, strict=True):
        at_place[place].append(piece)
    divided = sorted(place for place, band in at_place.items() if _has_columns(band, gutter))
    bands = defaultdict(list)
    for piece, place in zip(pieces, places, strict=True):
        index = bisect_left(divided, place)
        bands[index, divided[index : index + 1] == [place]].append(piece)
    return [(bands[key], key[1]) for key in sorted(bands)]


def _has_columns(band: list[Piece], gutter: float) -> bool:
    left = [piece for piece in band if piece[-1].right <= gutter]
    right = [piece for piece in band if 0 <= piece[0].left - gutter < 2 * _SLACK]
    return _runs_beside(left, right) or _runs_beside(right, left)


def _runs_beside(column: list[Piece], other: list[Piece]) -> bool:
    """Whether `column` is running text, unlike a table's cells, with `other` at its side."""
    lines = [p for p in column if len(p) >= 4 or p[-1].right - p[0].left > 10 * p[0].size]
    if len(lines) < 3 or not any(_MID_SENTENCE.match(line[0].text) for line in lines):
        return False
    heights = [line[0].baseline for line in lines]
    top, bottom = min(heights) - _SLACK, max(heights) + _SLACK
    return sum(top < p[0].baseline < bottom and not _is_label(p) for p in other) >= 2
