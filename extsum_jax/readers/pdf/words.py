"""The words of each page, with their places and fonts, from PDFium."""

import ctypes
import math
import threading
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby, repeat
from statistics import mode
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from extsum_jax.errors import InputError
from extsum_jax.readers.limits import MAX_PDF_PAGES, check_size
from extsum_jax.readers.notation import from_symbol_font, subscript, superscript
from extsum_jax.readers.pdf.strikes import Strikes

PDFIUM_LOCK = threading.RLock()  # two threads in PDFium, even on different files, crash it
_LINE_END_HYPHEN = "\x02"  # PDFium's mark for one
_WORD = regex.compile(r"[^\s\x02]+\x02?")
_LIGATURE = regex.compile("[\ufb00-\ufb06]")
_BOLD_FONT = regex.compile(
    rb"(?i)bold|black|demi|heavy|-medi(?!um)|bx|cmb\d|(?-i:(?:[a-z]T?|[.-])BI?(?:\+\w+)?$)"
)
_FORCE_BOLD = 1 << 18  # among a font's flags
# TeX draws an accent as a character of its own, over its letter.
_ACCENTS = "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛"
_COMBINING = (
    "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
)
_CODE_FONT = regex.compile(
    rb"(?i)courier|mono|nimbusmon|consol|menlo|typewriter|(?:cm|sf|tx)\w{0,2}tt"
)


class Word(NamedTuple):
    """Distances are in points, from the page's left edge and downwards."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    code: bool
    font: bytes
    invisible: bool = False
    angle: float = 0  # in radians, by which the page is turned to read it


class Page(NamedTuple):
    words: list[Word]  # in the order in which the file draws them
    aside: str  # what is struck, invisible or written in another direction, as margin stamps are
    is_landscape: bool


class _Character(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float


def read_pages(id: str, data: bytes) -> tuple[list[Page], str]:
    """Each page, and the title that the file records, which is often only a file's name."""
    try:
        with PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            _check_length(id, pdf)
            return list(map(_page, pdf)), _title(pdf)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError(
                f"{id}: this PDF is encrypted. Save a copy without the password."
            ) from error
        raise InputError(
            f"{id}: not a readable PDF; it may be damaged or cut short. Save or download it again."
        ) from error


def _check_length(id: str, pdf: pypdfium2.PdfDocument) -> None:
    check_size(id, len(pdf), MAX_PDF_PAGES, "pages")
    characters = 0
    for page in pdf:
        with closing(page):
            characters += page.get_textpage().count_chars()
        check_size(id, characters)


def _title(pdf: pypdfium2.PdfDocument) -> str:
    buffer = ctypes.create_string_buffer(2_000)
    pdfium.FPDF_GetMetaText(pdf.raw, b"Title\0", buffer, len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _page(page: pypdfium2.PdfPage) -> Page:
    with closing(page):
        words = list(_words(page.get_textpage()))
        main = mode([angle for angle, _ in words] or [0])
        if main % 90 == 0 and main != page.get_rotation():
            page.set_rotation(main)  # PDFium orders the lines as the page is shown
            words = list(_words(page.get_textpage()))
        is_scan = 2 * sum(word.invisible for _, word in words) > len(words)  # as OCR leaves it
        strikes = Strikes(page)
        read, aside = [], []
        for angle, word in words:
            is_struck = angle == 0 and strikes.cross(
                word.left, word.right, word.baseline, word.size
            )
            if angle != main or is_struck or (word.invisible and not is_scan):
                aside.append(word.text)
            else:
                read.append(word)
        return Page(_drawn_once(read), " ".join(aside), page.get_width() > page.get_height())


def _drawn_once(words: list[Word]) -> list[Word]:
    """Shadows, outlines and imitated bold draw the same words again, a hair apart."""
    seen: set[tuple[str, int, int]] = set()
    kept = []
    for word in words:
        x, y = round(8 * word.left / word.size), round(8 * word.baseline / word.size)
        if not any((word.text, x + i, y + j) in seen for i in (0, -1, 1) for j in (0, -1, 1)):
            kept.append(word)
            seen.add((word.text, x, y))
    return kept


def _words(text_page: pypdfium2.PdfTextPage) -> Iterator[tuple[int, Word]]:
    """Each word with its angle in degrees, placed as if the page were turned to read it."""
    handle = text_page.raw
    codes = map(pdfium.FPDFText_GetUnicode, repeat(handle), range(text_page.count_chars()))
    characters = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes])
    matrix, box, font = pdfium.FS_MATRIX(), pdfium.FS_RECTF(), ctypes.create_string_buffer(256)
    x, y, flags = ctypes.c_double(), ctypes.c_double(), ctypes.c_int()

    def character(index: int, cos: float, sin: float) -> _Character:
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        left, right = box.left * cos + box.bottom * sin, box.right * cos + box.top * sin
        if right < left:
            left, right = right, left
        size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        return _Character(characters[index], left, right, x.value * sin - y.value * cos, size)

    for word in _WORD.finditer(characters):
        # The middle character is the least likely to be a bracket, quote or footnote mark.
        middle = (word.start() + word.end() - 1) // 2
        pdfium.FPDFText_GetMatrix(handle, middle, matrix)
        pdfium.FPDFText_GetFontInfo(handle, middle, font, len(font), flags)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        # Most words are plain, and their ends tell all.
        is_plain = len(word[0]) > 3 and word[0].isascii() and word[0].isalpha()
        indices = (word.start(), word.end() - 1) if is_plain else range(*word.span())
        placed = [character(index, cos, sin) for index in indices]
        main = max(placed, key=lambda each: (each.text.isalnum(), round(each.size)))
        is_bold, is_code = _style_of(name := font.value)
        yield (
            round(math.degrees(angle) / 5) * 5 % 360,
            Word(
                _readable(word[0] if is_plain else _spelled(placed, main), name),
                min(each.left for each in placed),
                max(each.right for each in placed),
                main.baseline,
                max(round(main.size, 1), 1.0),
                is_bold or bool(flags.value & _FORCE_BOLD),
                is_code,
                name,
                pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(handle, middle))
                == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
                angle,
            ),
        )


@lru_cache
def _style_of(font: bytes) -> tuple[bool, bool]:
    """Whether the font's name says that it is bold, and that it is for code."""
    return bool(_BOLD_FONT.search(font)), bool(_CODE_FONT.search(font))


def _spelled(placed: list[_Character], main: _Character) -> str:
    """A word with its accents on their letters, and its raised and lowered parts marked."""
    for index, accent in enumerate(placed):
        if accent.text and accent.text in _ACCENTS:
            centre = (accent.left + accent.right) / 2
            for near in {min(index + 1, len(placed) - 1), max(index - 1, 0)} - {index}:
                letter = placed[near]
                if letter.text.isalpha() and letter.left < centre < letter.right:
                    both = letter.text.replace("ı", "i") + _COMBINING[_ACCENTS.index(accent.text)]
                    placed[near] = letter._replace(text=unicodedata.normalize("NFC", both))
                    placed[index] = letter._replace(text="")
                    break
    if all(each.baseline == main.baseline for each in placed):
        return "".join([each.text for each in placed])
    return "".join(
        shift("".join(each.text for each in run))
        for shift, run in groupby(placed, key=lambda each: shift_of(each, main))
    )


def shift_of(text: Word | _Character, beside: Word | _Character) -> Callable[[str], str]:
    """What spells the text as a superscript or a subscript, if it is set as one."""
    rise = (beside.baseline - text.baseline) / max(beside.size, 1)
    if text.size < 0.45 * beside.size:  # beside a drop cap
        return str
    if text.size > 0.9 * beside.size:
        return superscript if 0.25 < rise < 0.6 and text.text.isdecimal() else str
    return superscript if 0.15 < rise < 0.7 else subscript if -0.5 < rise < -0.08 else str


def _readable(word: str, font: bytes) -> str:
    word = word.replace(_LINE_END_HYPHEN, "-")
    if word.isascii() and word.isprintable():
        return word
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if b"dings" not in font:  # Word leaves the Symbol font's codes untranslated
        word = regex.sub("[\uf020-\uf0ff]", lambda code: from_symbol_font(code[0]), word)
    word = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), word)
    return regex.sub(r"\p{Cc}", "\ufffd", word.replace("\xad", "-"))
