import pytest

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.limits import MAX_CHARACTERS
from extsum_jax.readers.sections import skip_sections
from extsum_jax.readers.text import text_document

PAPER = """Tides in Narrow Bays
Coastal Survey Office

Abstract

We measured tides.

1 Introduction

Bays amplify tides. Nobody knows how much.

2 Methods

2.1 Gauges

We set twelve gauges.

3 Results

The range doubled.

References

[1] Survey Office. Tide tables. 1998.
"""


def test_headings_become_sections_and_only_the_body_is_a_candidate():
    document = text_document("paper", PAPER)
    assert document.source == PAPER
    assert [(s.section, PAPER[s.start : s.end]) for s in document.sentences] == [
        ("Abstract", "We measured tides."),
        ("1 Introduction", "Bays amplify tides."),
        ("1 Introduction", "Nobody knows how much."),
        ("2.1 Gauges", "We set twelve gauges."),
        ("3 Results", "The range doubled."),
    ]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Getting there\n=============", "Getting there"),
        ("## Getting there", "Getting there"),
        ("SEC. 2. FINDINGS.", "SEC. 2. FINDINGS."),
        ("Chapter IV", "Chapter IV"),
    ],
)
def test_kinds_of_heading(written, title):
    (sentence,) = text_document("d", f"{written}\n\nTake the ferry.").sentences
    assert (sentence.section, sentence.text) == (title, "Take the ferry.")


@pytest.mark.parametrize(
    "lines",
    [
        ["1. Buy milk", "2. Call the bank", "3. Go home."],
        ["The roof leaks", "We need a ladder."],
        ["STOP THE PRESS!", "It is raining."],
        ["12 Ships sank that winter", "Nobody was hurt."],
        ["# of guests is 12.", "They come at noon."],
        ["Results"],
    ],
)
def test_a_line_that_may_be_a_sentence_is_not_hidden(lines):
    assert text_document("d", "\n\n".join(lines)).texts == lines


@pytest.mark.parametrize("text", ["", " \n\t", "... !!! ?", "---\n* * *"])
def test_nothing_to_pick_in_blanks_or_punctuation(text):
    assert text_document("d", text).sentences == ()


def test_text_past_the_limit_is_refused():
    with pytest.raises(InputError, match=r"book: too large, with more than 10,000,000 characters"):
        text_document("book", "a" * (MAX_CHARACTERS + 1))


def test_skipping_ignores_case_and_numbers_and_takes_subsections():
    document = skip_sections(text_document("paper", PAPER), ["ABSTRACT", "methods"])
    assert document.source == PAPER
    assert document.texts == ["Bays amplify tides.", "Nobody knows how much.", "The range doubled."]


def test_skipping_keeps_a_corpus_document_s_labels_in_step():
    document = Document.from_sentences(
        "d", ["a", "b", "c"], labels=[1, 0, 0.5], sections=["II. Data", None, "A Proofs"]
    )
    kept = skip_sections(document, ["data", "proofs"])
    assert (kept.texts, kept.labels) == (["b"], (0,))
