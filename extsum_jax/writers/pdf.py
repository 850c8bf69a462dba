"""A copy of a PDF, with its summary as highlight annotations."""

import ctypes
import io
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import chain, groupby, islice
from typing import IO

import pypdfium2
import pypdfium2.raw as pdfium

from extsum_jax.errors import InputError
from extsum_jax.readers.catalog import detect_format
from extsum_jax.readers.pdf.places import Place, Places
from extsum_jax.readers.pdf.words import PDFIUM_LOCK
from extsum_jax.summary import AnySummary, Summary

_YELLOW = (255, 224, 102, 255)
_OUR_MARK = b"%Highlighted by extsum\n"  # a comment, since an encrypted PDF hides its strings


def highlight(summary: Summary, pdf: bytes) -> bytes:
    """The PDF that was summarized, with a highlight on each pick.

    They are appended, as a viewer would save them, so the copy opens with the original's bytes.
    """
    if not (isinstance(summary, Summary) and isinstance(pdf, bytes)):
        raise InputError("highlight takes the summary of one PDF, and that file's bytes")
    if detect_format(pdf, "").name != "PDF":
        raise InputError(f"{summary.id} is no PDF, so it cannot be highlighted; save it as .html")
    places = Places(summary.id, pdf)
    if places.source != summary.document.source:
        raise InputError(f"{summary.id}: this PDF is not the one that was summarized")
    by_page = defaultdict(list)
    for pick in summary.picks:
        for number, part in groupby(places.of(pick.start, pick.end), lambda place: place.page):
            by_page[number].append((pick.text, list(part)))
    copy = io.BytesIO()
    with PDFIUM_LOCK, closing(pypdfium2.PdfDocument(pdf)) as document:
        for number, highlights in by_page.items():
            with closing(document[number - 1]) as page:
                for text, lines in highlights:
                    _annotate(page, text, lines)
        document.save(copy, flags=pdfium.FPDF_INCREMENTAL)
    # Here, after the last cross-reference table, the mark shifts no offset.
    saved, keyword, end = copy.getvalue().rpartition(b"startxref")
    return saved + _OUR_MARK + keyword + end


def is_highlighted_copy(pdf: bytes) -> bool:
    """Whether `highlight` wrote it, and nobody has saved notes of their own in it since."""
    return pdf.rpartition(b"startxref")[0].endswith(_OUR_MARK)


def write_pdf(summaries: Iterable[AnySummary], file: IO[bytes]) -> None:
    first = list(islice(summaries, 2))
    if len(first) != 1 or not isinstance(summary := first[0], Summary):
        raise InputError("a highlighted PDF is the copy of one PDF; summarize one at a time")
    path = summary.document.path
    if path is None or not path.is_file():
        raise InputError(
            f"{summary.id}: highlighting needs a PDF file, named by its path; "
            "or in Python, call highlight(summary, its bytes)"
        )
    file.write(highlight(summary, path.read_bytes()))


def _annotate(page: pypdfium2.PdfPage, text: str, places: list[Place]) -> None:
    annotation = pdfium.FPDFPage_CreateAnnot(page, pdfium.FPDF_ANNOT_HIGHLIGHT)
    try:
        for place in places:
            quad = pdfium.FS_QUADPOINTSF(*chain.from_iterable(place.corners))
            pdfium.FPDFAnnot_AppendAttachmentPoints(annotation, quad)
        xs, ys = zip(*(corner for place in places for corner in place.corners), strict=True)
        pdfium.FPDFAnnot_SetRect(annotation, pdfium.FS_RECTF(min(xs), max(ys), max(xs), min(ys)))
        pdfium.FPDFAnnot_SetColor(annotation, pdfium.FPDFANNOT_COLORTYPE_Color, *_YELLOW)
        pdfium.FPDFAnnot_SetFlags(annotation, pdfium.FPDF_ANNOT_FLAG_PRINT)
        for key, value in (b"T", "extsum"), (b"Contents", text):
            wide = ctypes.create_string_buffer(f"{value}\0".encode("utf-16-le", "replace"))
            pdfium.FPDFAnnot_SetStringValue(
                annotation, key, ctypes.cast(wide, pdfium.FPDF_WIDESTRING)
            )
    finally:
        pdfium.FPDFPage_CloseAnnot(annotation)
