"""What records mean: the corpus record, published corpora, and abstracts left in a body."""

import csv
import json
import random
import shutil
import zipfile
from pathlib import Path

import pytest

from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields

SHARED = Path(__file__).parents[3] / "shared" / "data"
QUICKSTART = Path(__file__).parents[2] / "extsum_jax" / "resources" / "quickstart"
ABSTRACT = [
    "We show that bees kept beside strips of wild flowers make a third more honey than others do.",
    "The gain holds on every farm that we studied, in wet summers as well as in dry ones.",
    "It comes from shorter flights, which we measured with small radio tags on the workers.",
]
CITING = [f"Alder et al. ({year}) kept bees." for year in range(2001, 2006)]
INTRODUCED = [None] * 3 + ["1 Introduction"] * 99


def filler(count):
    words = random.Random(0).choices(["moss", "stone", "river", "cloud", "field"], k=12 * count)
    return [f"Then {' '.join(words[12 * i : 12 * i + 12])}." for i in range(count)]


def lines(path, *rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def read(tmp_path):
    return lambda *rows, **options: list(Corpus(lines(tmp_path / "c.jsonl", *rows), **options))


def test_lists_are_never_split_again(read):
    record = {"id": 7, "text": ["One. Two.", " ", "Three"], "summary": ["A. B."]}
    [document] = read(record | {"labels": [1, 0, "0"], "sections": ["Top", "Top", None]})
    assert (document.id, document.source) == ("7", "One. Two.\n \nThree")
    assert [s[:5] for s in document.sentences] == [
        ("One. Two.", 0, 9, "Top", None),
        ("Three", 12, 17, None, None),
    ]
    assert (document.references, document.labels) == ((("A. B.",),), (1, 0))


@pytest.mark.parametrize(
    ("fields", "references"),
    [
        ({"summary": "Go now. Be quick."}, [["Go now.", "Be quick."]]),
        ({"references": ["Go.", ["Run.", "Hide."], ""]}, [["Go."], ["Run.", "Hide."]]),
        ({"summary": "Go.", "references": ["Go.", "Run."]}, [["Go."], ["Run."]]),
        ({"summary": "Go.", "references": ["Run."]}, [["Go."], ["Run."]]),
        ({"summary1": "Go.", "summary2": "Run.", "topic1": "x"}, [["Go."], ["Run."]]),
        ({"abstract": "Go.", "references": ["A book, 1999."]}, [["Go."]]),
        ({"summary": "Go.", "references": [{"title": "A book"}]}, [["Go."]]),
        ({"target": ["Go.", "Run."], "source_labels": [0, 1]}, [["Go."], ["Run."]]),
        ({"summary": "Go.", "labels": ["sport"]}, [["Go."]]),
        ({"labels": [0, 1]}, [["It is late."]]),
        ({"labels": [0.3, 0.1]}, [["It is dark."]]),
    ],
)
def test_references(read, fields, references):
    [document] = read({"text": "It is dark. It is late."} | fields)
    assert list(map(list, document.references)) == references


def test_empty_documents_are_counted_or_keep_their_place(tmp_path, caplog):
    rows = [("Hi.", "A."), ("", "B."), ("...", "C."), ("Yes.", None), ([], "D."), ("No.", "E.")]
    path = lines(tmp_path / "c.jsonl", *({"text": text, "summary": s} for text, s in rows))
    corpus = Corpus(path)
    assert [d.id for d in corpus] == [d.id for d in corpus] == ["c:1", "c:6"]
    assert corpus.skipped == 4
    assert caplog.text.count("no text or no summary: 4 (the first is c:2)") == 1
    summarized = list(Corpus(path, need_references=False))
    assert [d.id for d in summarized] == [f"c:{n}" for n in range(1, 7)]
    assert (summarized[1].texts, summarized[3].texts) == ([], ["Yes."])


def test_ids_are_unique_across_files(tmp_path):
    for folder in "ab":
        lines(tmp_path / folder / "c.jsonl", {"text": "Hi."}, {"id": "x", "text": "Ho."})
    ids = [d.id for d in Corpus(tmp_path, need_references=False)]
    assert ids == ["c:1", "x", "c:1#2", "x#2"]


def test_half_an_emoji_keeps_its_place(read):
    assert read({"text": "Oh \ud83d no.", "summary": "Oh."})[0].texts == ["Oh \ufffd no."]


def test_fingerprint_follows_content_and_fields_only(tmp_path):
    path = lines(tmp_path / "a" / "c.jsonl", {"text": "Hi.", "summary": "A."})
    before = Corpus(path).fingerprint()
    assert Corpus(shutil.copytree(path.parent, tmp_path / "b")).fingerprint() == before
    assert Corpus(path, Fields("summary", "text")).fingerprint() != before
    assert Corpus(lines(path, {"text": "Ho.", "summary": "A."})).fingerprint() != before


def test_dialogsum_table_has_a_row_per_reference(tmp_path):
    talk = "#Person1#: Hello there.\n#Person2#: Good day."
    rows = [(f"test_{n}_{k}", talk, f"Take {k}.") for n in (0, 1) for k in (1, 2, 3)]
    with (tmp_path / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "dialogue", "summary"), *rows, ("test_2", talk, "Hi.")])
    documents = list(Corpus(tmp_path / "test.csv"))
    assert [d.id for d in documents] == ["test_0", "test_1", "test_2"]
    assert documents[1].references == (("Take 1.",), ("Take 2.",), ("Take 3.",))
    assert documents[1].texts == talk.splitlines()
    assert [sentence.speaker for sentence in documents[1].sentences] == ["#Person1#", "#Person2#"]


def test_arxiv_as_published_and_as_exported(read):
    body = ["we study bees . and wasps ,", "which sting .", "they fly ."]
    original, exported = read(
        {
            "article_id": "1234",
            "article_text": body,
            "abstract_text": ["<S> bees . wasps . </S>", "<S> flight . </S>"],
            "labels": None,
            "section_names": ["introduction", "results"],
            "sections": [["", "an extra one .", *body[:2]], body[2:]],
        },
        {"article": " \n ".join(body), "abstract": " bees . wasps . \n flight . "},
    )
    assert original.id == "1234"
    assert [s.section for s in original.sentences] == ["introduction", "introduction", "results"]
    assert original.texts == exported.texts == body
    assert [exported.source[s.start : s.end] for s in exported.sentences] == body
    assert original.references == exported.references == (("bees . wasps .", "flight ."),)


SENTENCES = [
    "we study bees , \n which sting .",
    "they fly . \n",
    "hives hum . so do wasps ,",
    "see .",
]


@pytest.mark.parametrize(
    ("article", "texts"),
    [
        ("\n".join(SENTENCES), [sentence.strip() for sentence in SENTENCES]),
        (
            "bees , \n we find , sting . " + "they fly 1 . 5 m . " * 5 + "see ( fig . 2 )",
            ["bees , \n we find , sting .", *["they fly 1 . 5 m ."] * 5, "see ( fig . 2 )"],
        ),
    ],
)
def test_pubmeds_line_breaks_cut_no_sentence(read, article, texts):
    [paper] = read({"article": article, "abstract": " bees . wasps . \n flight . "})
    assert (paper.texts, paper.references) == (texts, (("bees . wasps .", "flight ."),))


def test_a_title_and_a_list_of_headings(read):
    record = {"title": " On\nBees", "text": ["Bees fly.", "They hum."], "summary": "Bees."}
    [document] = read(record | {"sections": ["Introduction", "Methods", "Results"]})
    assert (document.title, document.sentences[0].section) == ("On Bees", None)
    assert read(record, fields=Fields(summary="title"))[0].title is None


PAPER = {
    "id": "SP:1",
    "abstractText": " ".join(ABSTRACT),
    "references": [{"title": "A book"}],
    "sections": [
        {
            "text": "Proceedings of the Bee Society. "
            + " ".join(ABSTRACT).replace("radio", "ra-dio")
        },
        {"heading": "1 Introduction", "text": "Bees matter. Hives are warm."},
        {"heading": "2 Method", "text": "We weighed the honey from each hive in late August."},
        {"heading": "3 Conclusion", "text": " ".join([*filler(2), ABSTRACT[0]])},
    ],
}


@pytest.mark.parametrize("record", [PAPER, {"name": "a.pdf", "metadata": PAPER}])
def test_science_parse_with_its_abstract(tmp_path, record):
    lines(tmp_path / "Bees.json", record)
    lines(tmp_path / "Failed.json", {"id": "empty"})
    corpus = Corpus(tmp_path)
    [paper] = corpus
    assert (paper.id, paper.references, corpus.skipped) == ("Bees", (tuple(ABSTRACT),), 1)
    assert paper.texts[:2] == ["Proceedings of the Bee Society.", "Bees matter."]
    assert paper.texts[-1] == ABSTRACT[0]  # one sentence that the authors reused
    assert [s.section for s in paper.sentences[2:4]] == ["1 Introduction", "2 Method"]
    assert all(paper.source[s.start : s.end] == s.text for s in paper.sentences)
    whole, _ = Corpus(tmp_path, need_references=False)
    assert len(whole.sentences) == len(paper.sentences) + 2 * len(ABSTRACT)


@pytest.mark.parametrize("zipped", [False, True])
def test_talksumm_labels_are_matched_on_text(tmp_path, zipped):
    lines(tmp_path / "json" / "Bees_ why.json", PAPER)
    lines(tmp_path / "json" / "Unlabelled.json", PAPER)
    labels = "40\t12\tHives are WARM .\n77\t9\tWe weighed the honey from each hive in August.\n"
    if zipped:
        with zipfile.ZipFile(tmp_path / "talksumm_summaries.zip", "w") as bundle:
            bundle.writestr("talksumm_summaries/Bees: why?.txt", labels)
    else:
        (tmp_path / "Bees - why.txt").write_text(labels)
    corpus = Corpus(tmp_path)
    [paper] = corpus
    assert paper.labels == (0, 0, 0, 0, 0, 1, 1, 0, 0, 0)
    assert paper.references[0][0] == "Hives are WARM ."
    assert corpus.skipped == 1


@pytest.mark.parametrize(
    ("record", "removed"),
    [
        ({"text": ABSTRACT + filler(9), "abstract": ABSTRACT}, 3),
        ({"text": filler(9) + ABSTRACT, "abstract": ABSTRACT}, 3),
        ({"text": [*ABSTRACT, "1. Introduction", *filler(99)], "summary": ABSTRACT}, 3),
        ({"text": ABSTRACT + filler(99), "summary": ABSTRACT, "sections": INTRODUCED}, 3),
        ({"text": ["Bees and Flowers", *ABSTRACT, *CITING, *filler(99)], "summary": ABSTRACT}, 3),
        ({"text": ABSTRACT + filler(1), "summary": ABSTRACT, "sections": ["Abstract"] * 4}, 3),
        # Fair extracts: a text's lead, scattered picks, one key sentence, labelled ones.
        ({"text": ABSTRACT + filler(99), "summary": ABSTRACT}, 0),
        ({"text": ABSTRACT + CITING + filler(99), "summary": ABSTRACT}, 0),
        ({"text": ["Bees Thrive", *ABSTRACT, *filler(99)], "summary": ABSTRACT}, 0),
        ({"text": ["Introduction", *ABSTRACT, *CITING, *filler(99)], "summary": ABSTRACT}, 0),
        ({"text": ABSTRACT + filler(9), "summary": ABSTRACT}, 0),
        ({"text": [s for a in ABSTRACT for s in (a, *filler(40))], "summary": ABSTRACT}, 0),
        ({"text": ABSTRACT + filler(99), "summary": ABSTRACT[0]}, 0),
        ({"text": ABSTRACT + filler(99), "labels": [1] * 3 + [0] * 99}, 0),
        # A ready-split benchmark is changed for an exact copy only.
        ({"text": ABSTRACT[:2] + filler(99), "abstract": ABSTRACT}, 0),
    ],
)
def test_only_abstracts_are_removed(read, record, removed):
    assert len(read(record)[0].sentences) == len(record["text"]) - removed
    assert read(record, need_references=False)[0].texts == record["text"]


def test_quickstart_corpus():
    sizes = [len(list(Corpus(QUICKSTART / f"{s}.jsonl"))) for s in ("train", "validation", "test")]
    assert sizes == [48, 8, 8]


@pytest.mark.skipif(not SHARED.exists(), reason="the real corpora are not beside the checkout")
@pytest.mark.parametrize(
    ("spec", "documents", "skipped", "references"),
    [
        ("dialogsum/dialogsum.test.jsonl", 500, 0, 3),
        ("arxiv/try_out/test.txt.gz", 11, 0, 1),
        ("pubmed/try_out/train.txt.gz", 88, 3, 1),
        ("pubmed/memsum/test_PUBMED.jsonl.gz", 100, 0, 1),
        ("cnndm/realsumm", 100, 0, 1),
        ("talksumm/example", 1, 0, 1),
        ("ami/validation.jsonl.xz", 20, 0, 1),
    ],
)
def test_real_corpora(spec, documents, skipped, references):
    corpus = Corpus(SHARED / spec)
    found = list(corpus)
    assert (len(found), corpus.skipped) == (documents, skipped)
    assert {len(document.references) for document in found} == {references}
    assert all(d.source[s.start : s.end] == s.text for d in found for s in d.sentences)
