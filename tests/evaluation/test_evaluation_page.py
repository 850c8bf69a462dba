"""The page that explains an evaluation, and the measures on it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

import extsum_jax
from extsum_jax.evaluation.measures import positions, redundancy
from extsum_jax.rouge.words import WordTokenizer

MARKUP = '<img src=x onerror="f()"></details>&amp;'


def evaluated(folder, records, model="lexrank", **options):
    (folder / "test.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return extsum_jax.evaluate(model, folder / "test.jsonl", sentences=1, **options)


def parsed(html):
    return BeautifulSoup(html, "lxml")


def table_after(page, heading):
    table = page.find("h2", string=lambda text: heading in text).find_next("table")
    return [[cell.get_text() for cell in row] for row in table.find_all("tr")]


@pytest.fixture(scope="module")
def growing(tmp_path_factory):
    """Documents of 2 to 11 sentences. Lead finds the reference in every other one."""
    records = []
    for size in range(2, 12):
        text = [f"Boat{n} left pier{n}." for n in range(size)]
        records.append({"id": f"d{size}", "text": text, "summary": text[-(size % 2)]})
    return evaluated(tmp_path_factory.mktemp("growing"), records, ["lead", "oracle"])


def test_documents_are_in_order_of_gain_beside_the_reference_and_oracle(growing):
    documents = parsed(growing.html()).select(".document")
    assert [each.b.get_text() for each in documents] == ["+66.7"] * 5 + ["+0.0"] * 5
    columns = {
        column.h3.contents[0].strip(): [line.get_text() for line in column.find_all("p")]
        for column in documents[0].select(".columns > div")
    }
    assert columns == {
        "reference": ["Boat2 left pier2."],
        "lead": ["1 Boat0 left pier0."],
        "oracle": ["3 Boat2 left pier2."],
    }
    assert [len(each.select(".best")) for each in (documents[0], documents[-1])] == [1, 2]


def test_scores_are_broken_down_by_length_and_position(growing):
    page = parsed(growing.html())
    bands, counts, lead, *_ = table_after(page, "by document length")
    assert (bands[1:], counts[1:]) == (["6 to 18", "21 to 33"], ["5", "5"])
    assert lead == ["lead", "73.3 / 60.0 (3)", "60.0 / 40.0 (3)"]
    _, lead, oracle, _ = table_after(page, "picks fall")
    assert (lead[-1], oracle[-1]) == ("0%", "34%")


def test_a_pick_is_shared_between_the_tenths_that_it_spans():
    summary = {"sentences": [{"index": 1}, {"text": "Not from the document."}]}
    np.testing.assert_allclose(positions(summary, 4), [0, 0, 0.2, 0.4, 0.4, 0, 0, 0, 0, 0, 1])
    assert not positions({"sentences": []}, 4).any()


def test_redundancy_counts_bigrams_of_earlier_sentences():
    sentences = ["The cats sleep.", "The cat ran."]
    assert [redundancy(each, WordTokenizer()) for each in (sentences, [])] == [25, 0]


def test_all_that_users_wrote_stays_text(tmp_path):
    fields = dict.fromkeys(["id", "title", "query", "summary"], MARKUP)
    # It takes queries so that its name is not logged: xdist cannot send a lone surrogate.
    model = replace(extsum_jax.load("lexrank"), name=MARKUP + "\udcff", takes_queries=True)
    folder = tmp_path / "<img src=x>"
    folder.mkdir()
    metrics = {MARKUP: lambda *_: 1}
    evaluated(folder, [fields | {"text": [f"A {MARKUP}."]}], model, metrics=metrics, output=folder)
    page = parsed((folder / "results.html").read_text())
    assert not page.select("img, script, a")
    assert page.select_one(".document").get_text().count(MARKUP) == 11


def test_a_large_page_lists_every_document_and_says_which_lack_their_text(growing, monkeypatch):
    monkeypatch.setattr("extsum_jax.evaluation.page._TEXT_CHARACTERS", 150)
    monkeypatch.setattr("extsum_jax.evaluation.page._GROUP", 3)
    page = parsed(growing.html())
    kinds = [each.name for each in page.select(".group > .document")]
    assert kinds == ["details"] * 2 + ["p"] * 6 + ["details"] * 2
    assert "the 6 in the middle of the order have only their scores" in page.get_text()
    assert page.get_text().count("(scores only)") == 1
