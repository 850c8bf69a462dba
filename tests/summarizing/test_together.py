"""One summary of several documents. The samples are model-written."""

import json
import re
from itertools import permutations
from pathlib import Path

import pytest

import extsum_jax

NEWS = [
    "The council voted on Monday to rebuild the old harbour wall. Work starts in May.",
    "Shops fear the noise. On Monday the council voted to rebuild the old harbour wall, it said.",
    "A bakery opened on Mill Street. The harbour wall keeps its cellar dry. It sells rye bread.",
]
lead, bm25 = extsum_jax.load("lead"), extsum_jax.load("bm25")
CASES = [(lead, {}), (extsum_jax.load("lexrank"), {}), (bm25, {"query": "harbour wall vote"})]


@pytest.mark.parametrize(("model", "options"), CASES)
def test_picks_point_into_their_own_texts_in_any_order_and_never_repeat(model, options):
    found = set()
    for texts in permutations([*NEWS, None]):
        summary = model.together(texts, sentences=4, **options)
        picks = [texts[int(each.document)][each.start : each.end] for each in summary.sentences]
        assert picks == summary.text.split("\n")
        assert (len(picks), summary.text.count("voted")) == (4, 1)
        found.add(frozenset(picks))
    assert len(found) == 1


def test_no_document_is_favoured():
    texts = ["Ash grew. Rain fell.", "Birch bent. Snow lay.", "Cedar burned. Wind blew."]
    assert [part.indices for part in lead.together(texts, sentences=3).parts] == [(0,)] * 3


def test_another_number_is_no_repeat():
    fee = "The yearly fee for a mooring in the inner harbour basin is {} pounds.".format
    texts = [fee(50), fee(70), fee(50).replace("is", "is now")]
    assert bm25.together(texts, query="fee").text == f"{fee(70)}\n{texts[2]}"


def test_nothing_to_say_is_no_error():
    assert bm25.together(NEWS, query="pancakes").is_unanswered
    assert bm25.together([], query="pancakes").sentences == []


def test_the_command_names_each_picks_document(extsum, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip("abc", NEWS, strict=True):
        Path(f"{name}.txt").write_text(text)
    asked = ("summarize", "*.txt", "--together", "--model", "bm25", "--query", "rye in May")
    assert extsum(*asked)[1] == "Work starts in May. [a.txt]\nIt sells rye bread. [c.txt]\n"
    record = json.loads(extsum(*asked, "--format", "json", "--scores")[1])
    assert [each["document"] for each in record["sentences"]] == ["a.txt", "c.txt"]
    assert (record["documents"], record["sources"]) == (["a.txt", "b.txt", "c.txt"], NEWS)
    assert "- It sells rye bread. *(c.txt)*" in extsum(*asked, "--format", "markdown")[1]
    page = extsum(*asked, "--format", "html")[1]
    assert set(re.findall(r'href="#(.*?)"', page)) == set(re.findall(r' id="(.*?)"', page))


@pytest.mark.parametrize("name", ["bm25", "general"])
@pytest.mark.parametrize("length", [{"words": 200}, {"sentences": 5}])
def test_a_length_is_not_made_up_from_irrelevant_documents(name, length):
    summary = extsum_jax.load(name).together(NEWS, query="the bakery's rye bread", **length)
    assert [part.indices for part in summary.parts] == [(), (), (0, 1, 2)]


def test_the_documented_langchain_compressor():
    documents = pytest.importorskip("langchain_core.documents")
    page = (Path(__file__).parents[2] / "docs/focus.md").read_text()
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names := {})
    retrieved = [documents.Document(text, metadata={"rank": i}) for i, text in enumerate(NEWS)]
    (kept,) = names["Compressor"](words=4).compress_documents(retrieved, "Who sells bread?")
    assert (kept.page_content, kept.metadata) == ("It sells rye bread.", {"rank": 2})
