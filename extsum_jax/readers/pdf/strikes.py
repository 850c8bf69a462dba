"""Finds the lines with which a PDF strikes words out."""

from bisect import bisect

import pypdfium2
import pypdfium2.raw as pdfium

_THICKEST = 3  # points, with the margin that PDFium adds to a stroke
_MOST_NEARBY = 50  # more lines at one height make a drawing


class Strikes:
    """A page's thin level lines. Heights are measured downwards, as a Word's baseline is."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        paths = page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1)
        self.lines = sorted(
            (-(bottom + top) / 2, left, right)
            for left, bottom, right, top in (path.get_bounds() for path in paths)
            if top - bottom < min(_THICKEST, right - left)
        )

    def cross(self, left: float, right: float, baseline: float, size: float) -> bool:
        """Whether one runs through the small letters of a word, over most of its width."""
        first, last = (bisect(self.lines, (baseline - rise * size,)) for rise in (0.45, 0.15))
        return last - first <= _MOST_NEARBY and any(
            min(right, end) - max(left, start) > 0.7 * (right - left)
            for _, start, end in self.lines[first:last]
        )
