"""Highlights cover their sentence and nothing else, as PDFium draws them. Model-written samples."""

import io
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from fpdf import FPDF

import extsum_jax

COLUMNS = [
    [
        "The survey covered twelve narrow bays on the north-",
        "ern coast and lasted for a winter. It was cold. A new",
        "gauge was bolted to the pier - in each of them - and was",
        "read every minute by a logger that kept all its records",
    ],
    [
        "in Greenwich time. It was cold. The loggers were all of",
        "the same make and none of them failed in the frost or in",
        "the storms. When spring came the crews went out to get",
        "them and carried all the records back by boat to the new",
    ],
]
lead = extsum_jax.load("lead")


def paper(drawn_at=0, shown_at=0, owner_password=None):
    pdf = FPDF(unit="pt", format=(600, 600))
    if owner_password:
        pdf.set_encryption(owner_password)
    pdf.set_font("Times", size=10)
    pdf.add_page()
    with pdf.rotation(drawn_at, 300, 300):
        for row, cells in enumerate(zip(*COLUMNS, strict=True)):
            for x, cell in zip((60, 310), cells, strict=True):
                pdf.text(x, 230 + 12 * row, cell)
    pdf.add_page()
    pdf.text(60, 100, "Figure 1: A gauge on its pier. It is two metres tall.")
    pdf.text(60, 130, "office in town. The range had doubled.")
    if not shown_at:
        return bytes(pdf.output())
    turned = pypdfium2.PdfDocument(bytes(pdf.output()))
    turned[0].set_rotation(shown_at)
    turned[0].set_cropbox(20, 30, 590, 580)
    turned.save(data := io.BytesIO())
    return data.getvalue()


def letters_on_yellow(data):
    """Each page's, sorted, since a file need not draw them in reading order."""
    letters = []
    for page in pypdfium2.PdfDocument(data):
        bitmap, text = page.render(rev_byteorder=True), page.get_textpage()
        pixels = bitmap.to_numpy().astype(int)
        is_yellow, to_pixel = pixels[..., 0] > pixels[..., 2] + 20, bitmap.get_posconv(page)
        for index in range(text.count_chars()):
            left, bottom, right, top = text.get_charbox(index)
            x, y = to_pixel.to_bitmap((left + right) / 2, (bottom + top) / 2)
            if np.any(is_yellow[y - 1 : y + 2, x - 1 : x + 2]):
                letters.append(chr(pypdfium2.raw.FPDFText_GetUnicode(text, index)))
    return sorted(filter(str.isalpha, letters))


@pytest.mark.parametrize(
    "layout", [{}, {"drawn_at": 90}, {"shown_at": 270}, {"drawn_at": 1}, {"owner_password": "x"}]
)
def test_each_sentence_is_covered_across_lines_columns_and_pages(layout):
    data = paper(**layout)
    summary = lead(data)
    assert len(summary.scores) == 7
    for index, text in enumerate(summary.document.texts):
        copy = extsum_jax.highlight(replace(summary, indices=(index,)), data)
        assert copy.startswith(data)
        assert letters_on_yellow(copy) == sorted(filter(str.isalpha, text))


def test_of_two_equal_sentences_the_chosen_one_is_highlighted():
    summary = lead(data := paper())
    assert summary.document.texts[1] == summary.document.texts[3]
    copy = pypdfium2.PdfDocument(extsum_jax.highlight(replace(summary, indices=(3,)), data))
    pixels = copy[0].render(rev_byteorder=True).to_numpy().astype(int)
    assert np.nonzero(pixels[..., 0] > pixels[..., 2] + 20)[1].min() > 310


def test_the_command_writes_a_copy_and_may_replace_its_own(extsum, tmp_path):
    (path := tmp_path / "paper.pdf").write_bytes(data := paper())
    asked = ("summarize", path, "--model", "lead", "--output")
    for count in (2, 1):
        assert extsum(*asked, tmp_path / "copy.pdf", "--sentences", count) == (0, "", "")
        page = pypdfium2.PdfDocument((tmp_path / "copy.pdf").read_bytes())[0]
        assert pypdfium2.raw.FPDFPage_GetAnnotCount(page) == count
    assert (extsum(*asked, path)[0], path.read_bytes()) == (1, data)


def test_a_copy_with_no_picks_is_replaced_but_one_with_a_readers_notes_is_not(tmp_path):
    (path := tmp_path / "paper.pdf").write_bytes(paper())
    summary, copy = lead(path), tmp_path / "copy.pdf"
    extsum_jax.save(replace(summary, indices=()), copy)
    extsum_jax.save(summary, copy)
    viewed = pypdfium2.PdfDocument(copy.read_bytes())
    pypdfium2.raw.FPDFPage_CreateAnnot(viewed[0], pypdfium2.raw.FPDF_ANNOT_TEXT)
    viewed.save(copy, flags=pypdfium2.raw.FPDF_INCREMENTAL)
    with pytest.raises(extsum_jax.InputError, match="has been edited"):
        extsum_jax.save(summary, copy)


def test_another_pdf_is_refused():
    with pytest.raises(extsum_jax.InputError, match="not the one that was summarized"):
        extsum_jax.highlight(lead("Some other text."), paper())
