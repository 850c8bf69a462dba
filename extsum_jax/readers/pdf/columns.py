"""The order in which to read a page that has columns, which a file may draw line by line."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator

import regex

from extsum_jax.readers.pdf.words import Word

Piece = list[Word]  # a run of words with no gap that could be the one between columns

# A list's numbers and a transcript's names stand in a column, but belong to their lines.
_LABEL = regex.compile(r"\W*(?:\w{0,3}|[\d.:]+)\W*|.*:")
_DEEPEST = 4
_SLACK = 3  # points


def regions(pieces: list[Piece], depth: int = 0) -> Iterator[list[Piece]]:
    """The page's columns and what lies between them, in reading order, each as it is drawn."""
    starts = Counter(round(piece[0].left) for piece in pieces if _is_wordy(piece))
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


def _is_wordy(piece: Piece) -> bool:
    return len(piece) >= 4 or piece[-1].right - piece[0].left > 10 * piece[0].size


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
    right = [p[0].baseline for p in band if _is_wordy(p) and 0 <= p[0].left - gutter < 2 * _SLACK]
    if len(right) < 3:
        return False
    top, bottom = min(right) - _SLACK, max(right) + _SLACK
    beside = [
        piece
        for piece in band
        if piece[-1].right <= gutter
        and top < piece[0].baseline < bottom
        and (len(piece) > 3 or not _LABEL.fullmatch(" ".join(word.text for word in piece)))
    ]
    return len(beside) >= 2
