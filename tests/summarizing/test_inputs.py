"""`summarize` reads the documents that `evaluate` does, under the same ids."""

import json
import shutil

import pytest

from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.summarizing.inputs import find_inputs, read_each
from extsum_jax.summarizing.options import Options

ONE, TWO = "The pier is shut. It opens in May.", "The ferry is late. Fog is to blame."
SHARD = "".join(json.dumps({"text": text, "summary": "News."}) + "\n" for text in (ONE, TWO))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def summarized(*specs):
    errors = []
    inputs = find_inputs(list(map(str, specs)), Fields(), Options(), errors.append)
    documents = read_each(inputs, errors.append)
    return [(d.id, d.texts) for d in documents], list(map(str, errors))


ALIGNED = {"test.source": f"{ONE}\n{TWO}\n", "test.target": "Shut.\nLate.\n"}
PAIRS = {"texts/1.txt": ONE, "texts/2.md": f"# Fog\n\n*{TWO}*", "summaries/1.txt": "Shut."}


@pytest.mark.parametrize(
    ("files", "specs"),
    [
        ({"a/test.jsonl": SHARD, "b/test.jsonl": SHARD}, ["."]),
        ({"a/test.jsonl": SHARD, "b/test.jsonl": SHARD}, ["*/test.jsonl"]),
        ({"a/test.jsonl": SHARD, "b/test.jsonl": SHARD}, ["b/test.jsonl", "a/test.jsonl"]),
        (ALIGNED, ["."]),
        (ALIGNED, ["test.source"]),
        ({"src.txt": f"{ONE}\n{TWO}", "ref.txt": "Shut.\nLate."}, ["src.txt"]),
        (PAIRS | {"summaries/2.txt": "Late."}, ["."]),
        ({"a/test.jsonl": SHARD, "a/b/test.jsonl": SHARD}, ["../a.zip", "a"]),
    ],
)
def test_the_same_documents(tmp_path, files, specs):
    write(tmp_path / "in", files)
    shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in")
    paths = [tmp_path / "in" / spec for spec in specs]
    evaluated = [(d.id, d.texts) for d in Corpus(paths)]
    assert summarized(*paths) == (evaluated, [])
    assert len(dict(evaluated)) == len(evaluated) > 1


@pytest.mark.parametrize("summary", ["", "Shut and late.\n"])
def test_an_article_beside_its_summary_is_one_document(tmp_path, summary):
    write(tmp_path, {"article.txt": f"{ONE}\n{TWO}\n", "summary.txt": summary})
    [(id, texts)], _ = summarized(tmp_path / "article.txt")
    assert (id, len(texts)) == (str(tmp_path / "article.txt"), 4)


def test_a_chance_match_of_names_makes_no_corpus(tmp_path):
    names = ["faq.md", "index.md", "notes.text", "reference/index.md"]
    write(tmp_path, dict.fromkeys(names, ONE))
    assert [id for id, _ in summarized(tmp_path)[0]] == [str(tmp_path / name) for name in names]


def test_what_cannot_be_read_is_reported_and_the_rest_is_read(tmp_path):
    files = {"a.csv": "x,y\n1,2\n3,4\n", "b.jsonl": '{"id": 1}\n' + SHARD, "c.txt": ONE}
    write(tmp_path, files | {"d.jsonl.gz": "no", "e.txt.gz": "no"})
    documents, errors = summarized(tmp_path)
    assert [id for id, _ in documents] == [str(tmp_path / "c.txt"), "b:2", "b:3"]
    names = ["a.csv", "b.jsonl", "d.jsonl.gz", "e.txt.gz"]
    assert all(name in error for name, error in zip(names, errors, strict=True))
