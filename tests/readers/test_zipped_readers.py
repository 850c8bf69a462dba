import random

import pytest
from samples import epub, pptx, shape, zipped

from extsum_jax.errors import InputError
from extsum_jax.readers import archives
from extsum_jax.readers.files import document_from_bytes


def test_slides_are_pages_under_their_titles():
    styled = (
        '<a:t>It is </a:t></a:r><a:r><a:rPr strike="sngStrike"/><a:t>not </a:t></a:r>'
        '<a:r><a:t>worth 10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t>'
    )
    table = "<a:tbl><a:tr>{}</a:tr></a:tbl>".format(
        "".join(f"<a:tc><a:p><a:r><a:t>{cell}</a:t></a:r></a:p></a:tc>" for cell in ("May", "19"))
    )
    slides = [
        shape("Ferry review", "ctrTitle") + shape("Ana Ruiz", "subTitle"),
        shape("Fog on 19 days") + shape("Weather", "title") + shape("2", "sldNum") + table,
        shape("A radar would keep the ferry running", "title")
        + f"<p:grpSp>{shape('X').replace('<a:t>X</a:t>', styled)}</p:grpSp>",
        shape("This slide is an old draft."),
    ]
    data = pptx(slides, notes={2: "Say that the bus was slow."}, hidden={4})
    document = document_from_bytes("-", data)
    assert document.title == "Ferry review"
    assert [(each.page, each.section, each.text) for each in document.sentences] == [
        (2, "Weather", "Fog on 19 days"),
        (2, "Weather", "Say that the bus was slow."),
        (3, "Slide 3", "A radar would keep the ferry running"),
        (3, "Slide 3", "It is worth 10⁶"),
    ]
    assert all(aside in document.source for aside in ("Ana Ruiz", "May | 19", "old draft"))


def test_a_book_is_read_in_the_order_of_its_spine():
    chapters = [
        '<section epub:type="copyright-page"><p>No part of this may be copied.</p></section>',
        '<h1>The fog</h1><p><a id="p1"/>The fog came in at dawn.</p>',
        "<h1>The radar</h1><p>The radar came in the spring.</p>",
    ]
    document = document_from_bytes("-", epub(chapters))
    assert document.title == "The Ferry"
    assert [(each.section, each.text) for each in document.sentences] == [
        ("The fog", "The fog came in at dawn."),
        ("The radar", "The radar came in the spring."),
    ]
    assert "may be copied" in document.source


def test_a_locked_book_is_refused():
    lock = '<encryption><CipherReference URI="book/part%209.xhtml"/></encryption>'
    with pytest.raises(InputError, match="locked by DRM"):
        document_from_bytes("-", epub(["<p>It is.</p>"], {"META-INF/encryption.xml": lock}))


@pytest.mark.parametrize("pack", [epub, pptx])
def test_what_is_unzipped_counts_towards_one_limit(pack, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNZIPPED_BYTES", 10_000)
    with pytest.raises(InputError, match="too large"):
        document_from_bytes("bomb", pack([" " * 4000] * 3))


@pytest.mark.parametrize(("pack", "name"), [(epub, "EPUB"), (pptx, "PPTX")])
def test_a_damaged_file_is_refused_by_its_own_name(pack, name):
    data = pack([shape("It is whole.")])
    for damaged in (data[:-30], zipped({"notes.txt": "Hello."})):
        with pytest.raises(InputError, match=f"not a readable {name}"):
            document_from_bytes("file", damaged, f".{name}")
    for place in random.Random(0).sample(range(len(data)), 100):
        try:
            document_from_bytes("file", data[:place] + b"\xff" + data[place + 1 :], f".{name}")
        except InputError as error:
            assert str(error).startswith("file")


def test_a_books_style_sheet_raises_text():
    chapter = '<p>It held 10<span class="up">6</span> fish.</p>'
    book = epub([chapter], {"book/a.css": ".up { vertical-align: super }"})
    assert document_from_bytes("book", book).texts == ["It held 10⁶ fish."]
