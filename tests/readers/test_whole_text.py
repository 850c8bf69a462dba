"""Text, Markdown, HTML, DOCX and PDF lose and alter nothing. The samples are model-written."""

import io
import random
import textwrap
import zipfile

import pytest
from fpdf import FPDF

from extsum_jax.errors import InputError
from extsum_jax.readers.conversations.word import any_docx_document
from extsum_jax.readers.html import html_document
from extsum_jax.readers.markdown import markdown_document
from extsum_jax.readers.pdf.document import pdf_document
from extsum_jax.readers.sections import skip_sections
from extsum_jax.readers.text import text_document

A = "The harbour board met on Monday to review the winter timetable."
B = "Fog had closed the crossing on nineteen mornings since November."
C = "A radar unit would repay its cost within four winters."
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT_WORD = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def html(markup):
    return html_document("d", markup.encode())


def markdown(text):
    return markdown_document("d", text)


def plain(text):
    return text_document("d", text)


def word(body, namespace=WORD, **parts):
    links = "".join(
        f'<Relationship Type="a/{name}" Target="{name}.xml"/>' for name in [*parts, "gone"]
    )
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as file:
        file.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, xml in {"document": f"<body>{body}</body>", **parts}.items():
            file.writestr(f"word/{name}.xml", f'<{name} xmlns="{namespace}">{xml}</{name}>')
    return any_docx_document("d", saved.getvalue())


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def p(text):
    return f"<p>{run(text)}</p>"


def pdf(paragraphs):
    file, y = FPDF(unit="pt"), 9999
    for text, style in paragraphs:
        file.set_font("Times", style, 10)
        for line in textwrap.wrap(text, 70):
            if y > 700:
                file.add_page()
                y = 100
            file.text(60, y := y + 12, line)
        y += 10
    return pdf_document("d", bytes(file.output()))


# How each format writes a heading, a paragraph, an item, a quotation, a cell, and code.
FORMATS = {
    "text": (plain, "{}\n===\n\n", "{}\n\n", "- {}\n\n", "> {}\n\n", "x | {}\n\n", "    {}\n\n"),
    "markdown": (
        *(markdown, "## {}\n\n", "{}\n\n", "- {}\n\n", "> {}\n\n"),
        *("|a|b|\n|-|-|\n|1|{}|\n\n", "```\n{}\n```\n\n"),
    ),
    "html": (
        *(html, "<h2>{}</h2>", "<div class=share><p>{}</div>", "<ul><li>{}</ul>"),
        *("<aside>{}</aside>", "<table><tr><td>1<td>{}</table>", "<pre>{}</pre>"),
    ),
    "docx": (
        *(word, f"<p>{run('{}', '<b/>')}</p>", p("{}"), f"<p><pPr><numPr/></pPr>{run('{}')}</p>"),
        f"<sdt><sdtContent>{p('{}')}</sdtContent></sdt>",
        f"<tbl><tr><tc>{p('1')}</tc><tc>{p('{}')}</tc></tr></tbl>",
        f"<p><hyperlink>{run('{}')}</hyperlink></p>",
    ),
}


@pytest.mark.parametrize("name", [*FORMATS, "pdf"])
@pytest.mark.parametrize("seed", range(8))
def test_every_word_of_a_generated_body_is_in_the_source_in_order(name, seed):
    rng = random.Random(seed)

    def words(fewest, most):
        count = rng.randint(fewest, most)
        made = ("".join(rng.choices("aeioulmnrsté", k=rng.randint(2, 9))) for _ in range(count))
        return " ".join(made).capitalize()

    parts = []
    for _ in range(30):
        kind = rng.randrange(6)
        title = rng.choice(["Abstract", "References", "Index", "Acknowledgments", words(1, 4)])
        prose = " ".join(words(3, 25) + "." for _ in range(rng.randint(1, 4)))
        parts.append((kind, prose if kind else title))
    if name == "pdf":
        document = pdf((text, "" if kind else "B") for kind, text in parts)
    else:
        read, *forms = FORMATS[name]
        document = read("".join(forms[kind].format(text) for kind, text in parts))
    source = iter(document.source.split())
    assert all(each in source for _, text in parts for each in text.split())
    assert all(document.source[s.start : s.end] == s.text for s in document.sentences)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("10<sup>&minus;6</sup> of H<sub>2</sub>O", "10⁻⁶ of H₂O"),
        ("e<sup>x+1</sup> and m<sub>e</sub> on the 2<sup>nd</sup>", "e^(x+1) and m_e on the 2nd"),
        ('5 m<span style="vertical-align: super">2</span>', "5 m²"),
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", "1/(x²)"),
        ("<math><msqrt><mn>2</mn></msqrt></math>", "√2"),
        ("<s>not</s> safe", "safe"),
        ('read by <span class="author">Ann</span>', "read by Ann"),
        (
            '<span><span hidden><math><mi>x</mi></math></span><i aria-hidden="true">x</i></span>',
            "x",
        ),
        ('<span style="text-decoration: line-through">£9</span> £4', "£4"),
        ('<span style="display:none">never</span> safe', "safe"),
    ],
)
@pytest.mark.parametrize("read", [html, markdown])
def test_markup_inside_a_sentence_keeps_its_meaning(read, markup, expected):
    assert read(f"It was {markup} in all.").texts == [f"It was {expected} in all."]


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (
            run("10")
            + run("-", '<vertAlign val="superscript"/>')
            + run("12", '<vertAlign val="superscript"/>'),
            "10⁻¹²",
        ),
        (
            '<r><sym font="Symbol" char="F0A3"/></r>' + run("5 m", '<rFonts ascii="Symbol"/>'),
            "≤5 μ",
        ),
        ('<r><t>5</t><noBreakHyphen/><t>6</t><sym font="Wingdings" char="F0FC"/></r>', "5-6\ufffd"),
        (f"<oMath><f><num>{run('a+b')}</num><den>{run('2')}</den></f></oMath>", "(a+b)/2"),
        (
            f"<oMath><sSup><e><d><e>{run('x-1')}</e></d></e><sup>{run('3')}</sup></sSup></oMath>",
            "(x-1)³",
        ),
        (run("not ", "<dstrike/>") + run("safe", '<strike val="0"/>'), "safe"),
        (run("not ", '<rStyle val="Note"/>') + run("safe"), "safe"),
    ],
)
@pytest.mark.parametrize("namespace", [WORD, STRICT_WORD])
def test_word_runs_keep_their_meaning(xml, expected, namespace):
    styles = '<style styleId="Note"><rPr><vanish/></rPr></style>'
    document = word(f"<p>{run('It was ')}{xml}{run(' in all.')}</p>", namespace, styles=styles)
    assert document.texts == [f"It was {expected} in all."]


def test_a_word_files_text_boxes_are_read_once_and_its_notes_are_set_aside():
    box = f"<txbxContent>{p(B)}</txbxContent>"
    drawing = f"<r><Choice>{box}</Choice><Fallback>{box}</Fallback></r>"
    document = word(f"<p>{run(A)}{drawing}</p>", footnotes=f"<footnote>{p(C)}</footnote>")
    assert (document.texts, document.source) == ([A, B], f"{A}\n\n{B}\n\n{C}")


def test_struck_words_stay_in_the_source():
    assert markdown("It is ~~not~~ safe.").source == "It is safe.\n\nnot"


@pytest.mark.parametrize(
    "text",
    [
        "It takes a Map<K, V> and gives an Optional<T> back.",
        "Each line starts with <s> and then a <title> tag.",
        "<name>\nIt costs $5 or $6, and $a_1 * b_1 * c$ holds.",
        "<!-- was left open here.",
    ],
)
def test_markdown_keeps_what_only_looks_like_markup(text):
    document = markdown(f"{text}\n\n{A}")
    assert document.source.split() == f"{text} {A}".split()
    assert document.texts[-1] == A


def test_markdown_nested_deeply_is_read_or_refused():
    assert markdown(f"{'> ' * 40}{A}\n\n{B}").texts == [A, B]
    with pytest.raises(InputError, match="nested too deeply"):
        markdown(f"{'> ' * 400}{A}")


@pytest.mark.parametrize("unit", ["$$ a\n\n", "<sup>a ", "<!-- a\n\n"])
def test_unclosed_markup_finishes(unit):
    assert markdown(f"{unit * 3000}\n\n{A}").texts[-1] == A
    assert html(f"<p>{A}<p>{'<sup>a ' * 3000}").texts[0] == A


@pytest.mark.parametrize(
    "middle",
    [
        f'<div id="cookies"><h2>Cookies</h2><p>{B}</div>',
        f'<div id="comments"><h2>Comments</h2><p>{B}</div>',
        f'<div class="share-price"><p>{B}</div>',
        f'<p id="ad-hoc-committee">{B}</p>',
        f'<div class="post category-newsletter"><p>{B}</div>',
        f"<dl><dt>Why?<dd>{B}</dl>",
        f"<table><tr><th>Cause<td>{B}<tr><th>Days<td>19</table>",
    ],
)
def test_a_pages_text_is_kept_whatever_its_elements_are_called(middle):
    page = f'<div id="plans"><h2>Plans</h2><p>{A} {A}</div>{middle}<main><p>{C}</main>'
    assert html(page).texts == [A, A, B, C]


@pytest.mark.parametrize(
    "wrapper", ['form id="page"', 'div aria-hidden="true"', 'div class="sidebar"']
)
def test_a_wrapper_is_the_page_and_its_comments_are_not(wrapper, caplog):
    comments = f'<ol class="comment-list">{f"<li>{C}" * 30}</ol>'
    document = html(f"<{wrapper}><h1>Fog</h1><p>{A}<p>{B}</{wrapper.split()[0]}>{comments}")
    assert document.texts == [A, B]
    assert document.source.count(C) == 30
    assert "of the prose was set aside" in caplog.text


def test_code_and_references_bring_no_warning(caplog):
    code = "for each in range(n):\n    total = total + cost(each)  # add it to the sum so far\n" * 9
    entry = "- Alder, A. (2011). Fog and the small ferry operator in northern waters.\n"
    assert markdown(f"{A}\n\n```\n{code}```\n\n# References\n\n{entry * 9}").texts == [A]
    assert not caplog.text


@pytest.mark.parametrize("read", [plain, markdown])
@pytest.mark.parametrize(
    "matter",
    [
        "## References\n\n[1] Alder A. Fog. 2011.\n\nBirch, B. (2015). On counting heads.",
        "## Contents\n\n- Fog\n- Radar",
        "## Acknowledgments\n\nWe thank the clerks for their tallies.\n\nNext steps",
        "## See also",
    ],
)
def test_prose_resumes_after_back_matter(read, matter):
    texts = read(f"{A}\n\n{matter}\n\n{B} {C}").texts
    assert [text for text in texts if text != "Next steps"] == [A, B, C]


@pytest.mark.parametrize("read", [plain, markdown])
@pytest.mark.parametrize(("opening", "expected"), [("Abstract", [A, B]), ("Agenda", [A, B, C])])
def test_funding_is_a_formality_only_in_a_paper(read, opening, expected):
    assert read(f"# {opening}\n\n{A}\n\n# Discussion\n\n{B}\n\n# Funding\n\n{C}").texts == expected


@pytest.mark.parametrize(
    "document",
    [
        lambda: markdown(f"**Abstract**\n\n{A}\n\n**Fog days**\n\n{B}"),
        lambda: markdown(f"# Abstract\n\n{A}\n\n## Fog days\n\n{B}"),
        lambda: html(
            f'<p>Abstract<p>{A}<div><span style="font-weight:700">Fog days</span></div>{B}'
        ),
        lambda: pdf([("A B S T R A C T", ""), (A, ""), ("Fog days", "I"), (B, "")]),
    ],
)
def test_the_abstract_ends_at_the_next_heading_however_that_is_set(document):
    (sentence,) = skip_sections(document(), ["abstract"]).sentences
    assert (sentence.section, sentence.text) == ("Fog days", B)


@pytest.mark.parametrize(
    "document",
    [
        lambda: markdown(f'---\ntitle: "Fog at the pier"\n---\n# Notes\n\n{A}'),
        lambda: markdown(f"# Fog at the pier\n\n{A}"),
        lambda: html(
            f"<title>Fog at the pier | News</title><h1>News</h1><h1>Fog at the pier</h1>{A}"
        ),
        lambda: word(
            f'<p><pPr><pStyle val="T"/></pPr>{run("Fog at the pier")}</p>{p(A)}',
            styles='<style styleId="T"><name val="Title"/></style>',
        ),
    ],
)
def test_a_title_is_taken_from_the_file(document):
    assert (document().title, document().texts) == ("Fog at the pier", [A])
