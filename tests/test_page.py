import math
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from extsum_jax.document import Document, Sentence
from extsum_jax.page import render_page
from extsum_jax.readers.blocks import Block, assemble
from extsum_jax.readers.markdown import markdown_document
from extsum_jax.readers.text import text_document
from extsum_jax.summary import Passage, Summary

DOCUMENT = text_document("notes.txt", "Results\n\nIt rained. We left early. The end came.")


def parse(*summaries):
    return BeautifulSoup(render_page(summaries), "html.parser", preserve_whitespace_tags={"div"})


def texts(page, selector):
    return [element.get_text() for element in page.select(selector)]


def shades(scores):
    spans = parse(Summary(DOCUMENT, (0,), scores)).select(".sentence")
    return [float(re.search(r"[\d.]+", span["style"])[0]) for span in spans]


def test_the_summary_stands_above_the_document_and_links_into_it():
    page = parse(Summary(DOCUMENT, (1,), (0.1, 0.9, 0.5)))
    assert texts(page, "li, .source") == ["We left early.", DOCUMENT.source]
    assert texts(page, page.select_one("li a")["href"]) == ["We left early."]
    assert texts(page, ".heading") == ["Results"]


@pytest.mark.parametrize(
    "scores", [(0.1, 0.9, 0.5), (-800.0, 1e9, -3.0), (math.nan, math.inf, 0.0)]
)
def test_shades_follow_scores_on_any_scale(scores):
    assert shades(scores) == [0, 0.3, 0.04]


def test_equal_scores_shade_nothing():
    assert shades((1.0, 1.0, 1.0)) == [0, 0, 0]


def test_a_passage_may_cross_sentences():
    passage = Passage("rained. We left", 1.0, 12, 27)
    page = parse(Summary(DOCUMENT, (0,), (3.0, 2.0, 1.0), (passage,)))
    assert texts(page, "li") == ["".join(texts(page, "mark"))] == ["rained. We left"]
    assert texts(page, ".source") == [DOCUMENT.source]


def test_several_summaries_get_an_index():
    page = parse(Summary(DOCUMENT, (0,), (1, 0, 0)), Summary(text_document("empty", ""), (), ()))
    targets = [texts(page, f"{link['href']} h1") for link in page.select("nav a")]
    assert targets == [["Results"], ["empty"]]


@pytest.mark.parametrize(
    "render", [lambda s: render_page([s]), lambda s: render_page([s, s]), Summary._repr_html_]
)
def test_markup_in_a_name_section_or_sentence_stays_text(render):
    text = '</title></style><script>alert(1)</script>"><img src=x> &amp; {0}'
    document = Document(text + "\udcff", text, (Sentence(text, 0, len(text), text, 2),))
    page = BeautifulSoup(render(Summary(document, (0,), (1.0,))).encode(), "lxml")
    assert not page.select("script, img, link, [src]")
    assert (texts(page, "h1")[0], texts(page, ".source")[0]) == (text + "?", text)
    assert texts(page, "li .note")[0] == f"{text}, p.\xa02"


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.text("aB<>&\"'.!😀", min_size=1).map(lambda text: f"A {text}. B {text}"))
def test_the_page_shows_the_whole_source(source):
    document = text_document("d", source)
    page = parse(Summary(document, (0,), tuple(map(float, range(len(document.sentences))))))
    assert texts(page, ".source") == [source]


def test_a_pick_is_placed_by_its_section_but_not_by_the_title():
    document = markdown_document("a.md", "# Tides\n\nIt rose.\n\n## Ebb\n\nIt fell.")
    page = render_page([Summary(document, (0, 1), (1.0, 0.5))])
    assert "It rose.</a></li>" in page
    assert 'It fell.</a> <span class="note">Ebb</span>' in page


def test_a_title_speakers_and_times_show_in_every_output():
    blocks = [
        Block("It works. Ship it.", speaker="<Ana>", times=((0, "00:00:01"), (10, "00:00:09"))),
        Block("Agreed.", speaker="Bo"),
    ]
    summary = Summary(assemble("call", blocks, "Launch <call>"), (1, 2), (0.1, 0.9, 0.5))
    assert summary.document.source == "[00:00:01] <Ana>: It works. Ship it.\n\nBo: Agreed."
    assert summary.text == "Ship it.\nAgreed."
    assert str(summary) == "[00:00:09] <Ana>: Ship it.\nBo: Agreed."
    record = summary.to_dict()
    assert record["title"] == "Launch <call>"
    assert [(each["speaker"], each.get("time")) for each in record["sentences"]] == [
        ("<Ana>", "00:00:09"),
        ("Bo", None),
    ]
    page = BeautifulSoup(render_page([summary]), "html.parser")
    assert page.h1.text == "Launch <call>"
    assert [item.text for item in page.select("li")] == str(summary).split("\n")
