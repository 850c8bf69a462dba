"""Markdown, HTML and DOCX. The samples are model-written."""

import io
import tarfile
import zipfile
from itertools import islice
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes
from extsum_jax.readers.limits import MAX_UNZIPPED_BYTES
from extsum_jax.readers.markdown import markdown_document
from extsum_jax.readers.sections import skip_sections

PAPERS = Path(__file__).parents[3] / "shared/data/neurips2025/papers_md.tar.gz"

MARKDOWN = """---
date: 2020-01-01
---
# Tides in Narrow Bays

Coastal Survey Office, Dept. of Harbours.

## Abstract

We measured **tides** in [twelve bays](https://example.org).

## Methods

Each gauge was bolted to a pier and read by a logger that stored the level of

Figure 1: A gauge on its pier.

<!-- image -->

the water every
minute. It ran `log --all`.

### Sites

- The northern bays froze.

```
print("Not a sentence.")
```

| Bay | Note |
|---|---|
| North | It is the deepest. |
| South | 12 m |

## References

- Survey Office. Tide tables. 1998.

## A Calibration

Gauges drifted by $a_1 * b_1$ a year.
"""

WEB_PAGE = """<!doctype html><title>Ferry news</title><style>p { color: red }</style>
<body class="has-sidebar"><header><p>The paper of record.</p></header>
<div id="cookie-notice">We use cookies.</div><nav><a href="/">Home</a> Browse all.</nav>
<div class="layout with-sidebar"><div class="story">
<h1>Ferry returns</h1><p class="byline">By the harbour desk.</p>
<p>The ferry <em>returned</em> on Monday after a refit that took the whole
winter.<sup>[1]</sup> Fares stay at &pound;4.<script>alert("No.")</script>
<div class="share-bar">Share this story.</div>
<figure><img src="a.png"><figcaption>The ferry at dawn.</figcaption></figure>
<h2 id="related-changes">Timetable<a href="#t">¶</a></h2>
<ul><li>Boats leave hourly from the <a href="/pier">north pier</a><li>Bicycles go free</ul>
<table><tr><th>Day<th>Note<tr><td>Sunday<td>Closed</table>
<pre>Monday is closed.</pre><p hidden>Unseen.</p><!-- A comment. -->
<p>The operator expects twice as many passengers as it carried in the last full year.</p>
<p><a href="/more">Read why the bridge was never built.</a></p></div>
<div class="sidebar"><p>Most read today.</p></div><div id="comments"><p>First!</p></div></div>
<footer>All rights reserved.</footer>"""


def picks(document):
    assert all(document.source[s.start : s.end] == s.text for s in document.sentences)
    return [(sentence.section, sentence.text) for sentence in document.sentences]


def html(markup):
    return document_from_bytes("page", markup.encode(), ".html")


def test_markdown_body():
    document = markdown_document("paper", MARKDOWN)
    assert picks(document) == [
        ("Abstract", "We measured tides in twelve bays."),
        (
            "Methods",
            "Each gauge was bolted to a pier and read by a logger that stored the level of "
            "the water every minute.",
        ),
        ("Methods", "It ran log --all."),
        ("Sites", "The northern bays froze."),
        ("Sites", "It is the deepest."),
        ("A Calibration", "Gauges drifted by $a_1 * b_1$ a year."),
    ]
    assert "South | 12 m" in document.source
    assert {s.section for s in skip_sections(document, ["methods"]).sentences} == {
        "Abstract",
        "A Calibration",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Notes\n\nRoof leaks\n\n- ladder\n- tar", ["Roof leaks", "ladder", "tar"]),
        ("# References\n\nA reference names an object.", ["A reference names an object."]),
        ("# Contents\n\n- Tides\n\nThe sea rises twice a day.", ["The sea rises twice a day."]),
        (
            "Table 2 shows the range.\n\n§ 5 Rent is due.",
            ["Table 2 shows the range.", "§ 5 Rent is due."],
        ),
        ("**A:** hello\n**B:** hi there", ["A: hello", "B: hi there"]),
    ],
)
def test_body_text_that_resembles_apparatus_stays(text, expected):
    assert markdown_document("d", text).texts == expected


def test_markdown_with_html_and_footnotes():
    text = "<p>It rained.</p>\n\n<table><td>A<td>1</table>\n\nWe left.[^1]\n\n[^1]: By boat."
    document = markdown_document("d", text)
    assert document.texts == ["It rained.", "We left.[1]"]
    assert document.source == "It rained.\n\nA | 1\n\nWe left.[1]\n\n[1]: By boat."


def test_a_byline_is_left_out_where_there_is_no_abstract():
    prose = "The survey covered twelve narrow bays and lasted for the whole of one winter."
    text = f"# Tides\n\nCoastal Survey Office, 3 March 1998\n\n{prose}"
    assert markdown_document("d", text).texts == [prose]


@pytest.mark.skipif(not PAPERS.exists(), reason="needs the NeurIPS papers in ../shared/data")
def test_real_papers_start_at_the_abstract_and_lose_references_and_checklist():
    with tarfile.open(PAPERS) as archive:
        for member in islice(filter(tarfile.TarInfo.isfile, archive), 15):
            document = document_from_bytes(member.name, archive.extractfile(member).read(), ".md")
            assert document.sentences[0].section == "Abstract"
            assert len(document.sentences) > 100
            for section, text in picks(document):
                assert section != "References"
                assert not text.startswith(("Figure 1:", "The answer NA means"))


def test_web_page_body():
    assert picks(html(WEB_PAGE)) == [
        (
            "Ferry returns",
            "The ferry returned on Monday after a refit that took the whole winter.[1]",
        ),
        ("Ferry returns", "Fares stay at £4."),
        ("Timetable", "Boats leave hourly from the north pier"),
        ("Timetable", "Bicycles go free"),
        (
            "Timetable",
            "The operator expects twice as many passengers as it carried in the last full year.",
        ),
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "It rained. We left.",
        "<form><table><tr><td><a href=/>Home</a><td>It rained.<br>We left.</table></form>",
        "<div>Sign in now.</div><main><p>It rained.<p>We left.</main>",
        "<pre>It rained.\n\nWe left.</pre>",
        "<div>" * 3000 + "It rained.<p>We left.",
        "<html><body><p>It rained.</p></body></html><p>We left.",
    ],
    ids=["bare", "layout table", "main", "wrapped text", "deep", "after the end"],
)
def test_untidy_pages(markup):
    assert html(markup).texts == ["It rained.", "We left."]


def test_a_page_with_too_many_tags_is_refused():
    with pytest.raises(InputError, match="more than 1,000,000 tags"):
        html("<b>" * 1_000_001)


def test_a_page_is_decoded_as_it_declares():
    data = '<meta charset="windows-1251"><p>Это тест.'.encode("cp1251")
    assert document_from_bytes("page", data, ".html").texts == ["Это тест."]


PIECES = ["<p>", "<h2>", "</h2>", "<pre>", "<td>", "<br>", "# ", "- ", "\n", "\n\n", "|", "```"]
PIECES += ["Abstract", "References", "Figure 1: ", "It rose. ", "and so ", "😀", "\xa0", "$", "*"]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([".md", ".html", ".txt"]))
def test_offsets_hold_for_any_markup(text, suffix):
    assert all(text for _, text in picks(document_from_bytes("d", text.encode(), suffix)))


def test_word_document_body():
    file = docx.Document()
    file.add_heading("Annual report", 0)
    file.add_heading("Sales", 1)
    paragraph = file.add_paragraph("Sales ")
    for change in (
        "<w:del {}><w:r><w:delText>fell</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>rose</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    paragraph.add_run(" in May. Costs held.")
    file.add_paragraph("Sales by month.", "Caption")
    file.add_table(1, 2).cell(0, 0).text = "May"
    file.add_paragraph().add_run("Plans").bold = True
    file.add_paragraph("Open a shop", "List Bullet")
    file.add_table(1, 1).cell(0, 0).text = "A framed note counts."
    file.sections[0].header.paragraphs[0].text = "Do not copy."
    file.save(saved := io.BytesIO())
    assert picks(document_from_bytes("stdin", saved.getvalue())) == [
        ("Sales", "Sales rose in May."),
        ("Sales", "Costs held."),
        ("Plans", "Open a shop"),
        ("Plans", "A framed note counts."),
    ]


def test_a_word_file_that_unzips_too_large_is_refused():
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("word/document.xml", b" " * (MAX_UNZIPPED_BYTES + 1))
    with pytest.raises(InputError, match=r"big\.docx: too large"):
        document_from_bytes("big.docx", saved.getvalue(), ".docx")


def test_an_authors_address_is_not_a_section():
    text = "# Gauges\n\n### Survey Office (a@example.org)\n\n### Harbour Office\n\nBolt it down."
    assert [s.section for s in markdown_document("a.md", text).sentences] == ["Gauges"]


def test_classes_that_strike_or_raise_text_and_symbols_drawn_as_images():
    document = html(
        "<style>/* a, b */ .c1{text-decoration:line-through} p,span.c2{vertical-align: super}"
        '</style><p>It is <span class="c0 c1">not </span>safe at <img alt="≤">10'
        '<span class="c2">6</span> units.</p>'
    )
    assert document.texts == ["It is safe at ≤10⁶ units."]


def test_indented_prose_in_markdown_is_read_and_indented_code_is_not():
    text = "!!! note\n\n    The pier is *shut* today.\n\nRun this to see it.\n\n    ls -l pier\n"
    assert markdown_document("notes", text).texts == [
        "The pier is shut today.",
        "Run this to see it.",
    ]


def test_prose_in_a_style_named_like_code_and_digits_raised_by_hand():
    file, saved = docx.Document(), io.BytesIO()
    file.add_paragraph("The pier is shut.")
    paragraph = file.add_paragraph("It holds 10", file.styles.add_style("Code of Conduct", 1))
    raised = paragraph.add_run("3")._r.get_or_add_rPr()
    raised.append(parse_xml(f'<w:position {nsdecls("w")} w:val="8"/>'))
    paragraph.add_run(" people at most.")
    file.save(saved)
    assert document_from_bytes("d", saved.getvalue()).texts[1] == "It holds 10³ people at most."
