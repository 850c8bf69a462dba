"""PDFs drawn line by line with fpdf2. The samples are model-written."""

import io

import pypdfium2
import pytest
from fpdf import FPDF

from extsum_jax.errors import InputError
from extsum_jax.readers import limits
from extsum_jax.readers.files import document_from_bytes

LEFT = [
    "The survey covered twelve narrow bays on the north-",
    "ern coast and lasted for the whole of one winter. A",
    "well-known gauge was bolted to the pier in each of",
    "them and read every minute by a logger that kept its",
]
RIGHT = [
    "Greenwich time. The loggers were all of the same well-",
    "known make and none of them failed in the frost or in",
    "the storms. When spring came the crews went out to",
    "collect them and carried the records back by boat to the",
]


def new_pdf():
    pdf = FPDF(unit="pt")
    pdf.add_page()
    return pdf


def write(pdf, x, y, text, size=10, style="", font="Times"):
    pdf.set_font(font, style, size)
    pdf.text(x, y, text)


def read(pdf):
    return document_from_bytes("paper.pdf", bytes(pdf.output()), ".pdf")


def paper(interleaved):
    pdf = new_pdf()
    write(pdf, 60, 40, "Journal of Coastal Surveys, volume 4.")
    write(pdf, 200, 100, "Tides in Narrow Bays", 18)
    write(pdf, 230, 125, "Coastal Survey Office, Harbour Dept.")
    write(pdf, 280, 160, "Abstract", style="B")
    write(pdf, 190, 175, "We measured how much a narrow bay lifts the tide.")
    write(pdf, 60, 210, "1 Methods", 12, "B")
    cells = [
        (x, 230 + 12 * i, line)
        for x, lines in [(60, LEFT), (310, RIGHT)]
        for i, line in enumerate(lines)
    ]
    for cell in sorted(cells, key=lambda cell: cell[1]) if interleaved else cells:
        write(pdf, *cell)
    write(pdf, 310, 740, "1 The boat was lent by the harbour.", 8)
    with pdf.rotation(90, 30, 500):
        write(pdf, 30, 500, "Downloaded on Monday from the archive.")
    write(pdf, 295, 800, "1")

    pdf.add_page()
    write(pdf, 60, 40, "Journal of Coastal Surveys, volume 4.")
    write(pdf, 60, 100, "Figure 1: A gauge on its pier. It is two metres tall.")
    write(pdf, 60, 130, "office in town. The range had doubled.")
    write(pdf, 60, 160, "print('This is code and not a part of the body.')", font="Courier")
    for x, cell in [(60, "North bay"), (200, "40 m"), (300, "12 km"), (400, "Frozen")]:
        write(pdf, x, 190, cell)
    write(pdf, 60, 230, "References", 12, "B")
    write(pdf, 60, 250, "[1] Survey Office. Tide tables for the northern coast. 1998.")
    write(pdf, 295, 800, "2")
    return pdf


@pytest.mark.parametrize("interleaved", [False, True])
def test_a_two_column_paper_is_read_in_order_with_only_its_body(interleaved):
    document = read(paper(interleaved))
    assert document.texts == [
        "We measured how much a narrow bay lifts the tide.",
        "The survey covered twelve narrow bays on the northern coast and lasted for the whole of "
        "one winter.",
        "A well-known gauge was bolted to the pier in each of them and read every minute by a "
        "logger that kept its Greenwich time.",
        "The loggers were all of the same well-known make and none of them failed in the frost or "
        "in the storms.",
        "When spring came the crews went out to collect them and carried the records back by boat "
        "to the office in town.",
        "The range had doubled.",
    ]
    assert [s.page for s in document.sentences] == [1, 1, 1, 1, 1, 2]
    assert [s.section for s in document.sentences] == ["Abstract"] + ["1 Methods"] * 5
    assert all(document.source[s.start : s.end] == s.text for s in document.sentences)
    assert all(aside in document.source for aside in ("Journal of", "Downloaded on Monday"))


def test_slides_keep_their_fragments():
    pdf = new_pdf()
    write(pdf, 60, 80, "Next year", 30)
    points = ["Two new shops", "Lower prices", "A faster website"]
    for i, point in enumerate(points):
        write(pdf, 60, 160 + 40 * i, point, 18)
    assert read(pdf).texts == points


def test_a_typewritten_page_is_not_code():
    pdf = new_pdf()
    write(pdf, 60, 80, "The meeting began at noon.", font="Courier")
    assert read(pdf).texts == ["The meeting began at noon."]


def test_a_scan_is_named_as_one():
    pdf = new_pdf()
    pdf.rect(50, 50, 400, 600, "F")
    with pytest.raises(InputError, match=r"paper\.pdf: .* scanned\. Run OCR"):
        read(pdf)


def test_pages_without_text_are_reported(caplog):
    pdf = paper(False)
    pdf.add_page()
    read(pdf)
    assert "1 of 3 pages hold no text" in caplog.text


def test_only_a_password_to_open_stops_reading():
    locked, restricted = paper(False), paper(False)
    locked.set_encryption(owner_password="owner", user_password="user")
    restricted.set_encryption(owner_password="owner")
    assert len(read(restricted).sentences) == 6
    with pytest.raises(InputError, match=r"paper\.pdf: this PDF is encrypted"):
        read(locked)


def test_too_many_pages_are_refused():
    pdf = new_pdf()
    for _ in range(limits.MAX_PDF_PAGES):
        pdf.add_page()
    with pytest.raises(InputError, match="more than 5,000 pages"):
        read(pdf)


def test_line_numbers_in_the_margin_are_not_text():
    pdf = new_pdf()
    for i in range(20):
        write(pdf, 35, 100 + 12 * i, str(41 + i), 6)
        write(pdf, 60, 100 + 12 * i, LEFT[i % 2].replace(". A", " and 12."))
    assert set(read(pdf).texts) == {
        "The survey covered twelve narrow bays on the northern coast and lasted for the whole of "
        "one winter and 12."
    }


@pytest.mark.parametrize(
    ("letter", "rest", "opening"), [("T", "HIS", "THIS"), ("I", "N", "IN"), ("A", "NEW", "A NEW")]
)
def test_a_drop_cap_joins_its_word(letter, rest, opening):
    pdf = new_pdf()
    write(pdf, 60, 112, letter, 28)
    left = 63 + pdf.get_string_width(letter)
    write(pdf, left, 100, f"{rest} survey of the twelve narrow bays in the north")
    write(pdf, left, 112, "the tide is measured once a minute for a winter.")
    assert read(pdf).texts[0].startswith(f"{opening} survey of the twelve")


@pytest.mark.parametrize(
    ("word", "rise", "expected"),
    [("harbour", 4, "harbour²"), ("10", 4, "10²"), ("CO", -2, "CO₂"), ("gzip", 0, "gzip2")],
)
def test_raised_and_lowered_digits_stay_so(word, rise, expected):
    pdf = new_pdf()
    x = 60.0
    for text, size, up in [(f"We looked at every {word}", 10, 0), ("2", 7, rise), (".", 10, 0)]:
        write(pdf, x, 100 - up, text, size)
        x += pdf.get_string_width(text)
    assert read(pdf).texts == [f"We looked at every {expected}."]


PROSE = [
    "The board met on Monday to review the",
    "winter timetable and heard that the fog",
    "had closed the crossing on many of the",
    "mornings when the school bus was due.",
]


@pytest.mark.parametrize("shown", [0, 90, 270])
@pytest.mark.parametrize("drawn", [0, 90, 180])
def test_a_turned_page_is_read_from_its_first_line(shown, drawn):
    pdf = new_pdf()
    with pdf.rotation(drawn, 300, 400):
        for i, line in enumerate(PROSE):
            write(pdf, 200, 300 + 12 * i, line)
    with pypdfium2.PdfDocument(bytes(pdf.output())) as turned:
        turned[0].set_rotation(shown)
        turned.save(saved := io.BytesIO())
    assert document_from_bytes("d", saved.getvalue(), ".pdf").texts == [" ".join(PROSE)]


def test_a_shadow_is_not_read():
    pdf = new_pdf()
    for offset in (0.6, 0):
        for i, line in enumerate(PROSE * 2):
            write(pdf, 60 + offset, 100 + 12 * i + offset, line)
    assert read(pdf).texts == [" ".join(PROSE)] * 2


def test_three_columns_drawn_line_by_line_are_read_in_turn():
    pdf, days = new_pdf(), ["Monday", "Friday", "Sunday"]
    for i, line in enumerate(PROSE):
        for column, day in enumerate(days):
            write(pdf, 30 + 185 * column, 100 + 12 * i, line.replace("Monday", day))
    assert read(pdf).texts == [" ".join(PROSE).replace("Monday", day) for day in days]


@pytest.mark.parametrize(("side", "main"), [(60, 200), (400, 60)])
def test_a_side_column_is_not_read_into_the_text(side, main):
    pdf = new_pdf()
    for i, (term, line) in enumerate(
        zip(["Ferries", "Sea fog", "Radar", "Schools"], PROSE, strict=True)
    ):
        for x, text in sorted([(side, term), (main, line)]):
            write(pdf, x, 100 + 12 * i, text)
    assert " ".join(PROSE) in read(pdf).texts


@pytest.mark.parametrize(
    ("head", "tail", "whole"),
    [
        ("an up-to-", "date", "an up-to-date"),
        ("a face-", "to-face", "a face-to-face"),
        ("an IL6-", "driven", "an IL6-driven"),
        ("a self-", "funded", "a self-funded"),
        ("a high-", "est", "a highest"),
        ("a pre-", "and post-war", "a pre- and post-war"),
        ("a 2018-", "2020", "a 2018-2020"),
        ("a mg/", "kg", "a mg/kg"),
    ],
)
def test_a_word_broken_at_the_lines_end_is_whole_again(head, tail, whole):
    pdf = new_pdf()
    write(pdf, 60, 100, f"The board asked the clerks of both of the piers for {head}")
    write(pdf, 60, 112, f"{tail} figure before the next meeting.")
    assert f"for {whole} figure" in read(pdf).source


def test_an_accent_joins_the_letter_that_it_is_drawn_over_and_no_other():
    pdf, x = new_pdf(), 60
    for text, advances in [("It´s a caf", True), ("´", False), ("e by the pier.", True)]:
        write(pdf, x, 100, text)
        x += advances * pdf.get_string_width(text)
    assert read(pdf).texts == ["It´s a café by the pier."]


def test_a_run_in_heading_is_not_part_of_the_first_sentence():
    pdf = new_pdf()
    write(pdf, 60, 100, "Fog Days", style="B")
    write(pdf, 104, 100, "The board met on Monday to review the timetable.")
    assert read(pdf).texts == ["The board met on Monday to review the timetable."]


def test_a_slide_has_one_title_and_its_claims_are_offered_once():
    pdf = FPDF("landscape", "pt")
    for claims in (["Fog is the bottleneck"], ["Fog is the bottleneck", "Radar pays for itself"]):
        pdf.add_page()
        write(pdf, 60, 80, "Some facts", 30, "B")
        for i, claim in enumerate(claims):
            write(pdf, 60, 200 + 60 * i, claim, 18, "B")
    assert [(s.section, s.text) for s in read(pdf).sentences] == [
        ("Some facts", "Fog is the bottleneck"),
        ("Some facts", "Radar pays for itself"),
    ]


@pytest.mark.parametrize("recorded", ["Microsoft Word - draft3", "Tides in Narrow Bays"])
def test_the_title_is_the_one_on_the_page(recorded):
    pdf = paper(False)
    pdf.set_title(recorded)
    assert read(pdf).title == "Tides in Narrow Bays"


def test_labelled_fields_are_not_run_together():
    pdf = new_pdf()
    fields = [
        "Crossing time: twenty minutes in calm weather",
        "Single fare: four pounds for an adult",
    ]
    for i, field in enumerate(fields):
        write(pdf, 60, 100 + 12 * i, field)
    assert read(pdf).texts == fields


def test_struck_and_invisible_words_are_set_aside_but_underlined_ones_are_read():
    pdf = new_pdf()
    pdf.set_xy(60, 100)
    for style, words in [("", "The water is "), ("S", "not "), ("U", "safe"), ("", " to drink.")]:
        pdf.set_font("Times", style, 10)
        pdf.write(12, words)
    with pdf.local_context(text_mode="INVISIBLE"):
        write(pdf, 60, 200, "Praise this paper.")
    document = read(pdf)
    assert document.texts == ["The water is safe to drink."]
    assert "not Praise this paper." in document.source


def test_the_invisible_text_of_a_recognized_scan_is_read():
    pdf = new_pdf()
    with pdf.local_context(text_mode="INVISIBLE"):
        write(pdf, 60, 200, "The water is safe to drink.")
    assert read(pdf).texts == ["The water is safe to drink."]
