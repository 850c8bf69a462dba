"""Splits are seeded, lose nothing and share nothing."""

import json
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extsum_jax.corpora import record_entries
from extsum_jax.corpora.splits import open_splits
from extsum_jax.errors import InputError


def corpus(path, texts, tail=""):
    rows = [{"id": f"{path.stem}{i}", "text": t, "summary": "Short."} for i, t in enumerate(texts)]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows) + tail)
    return [str(path)]


def notes(numbers):
    return [f"This is note {number}." for number in numbers]


def paper(seed, sentences=80):
    rng = random.Random(seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(20 * sentences)]
    return [f"See [{i}]: {' '.join(words[20 * i : 20 * i + 20])}." for i in range(sentences)]


def ids(documents):
    return [document.id for document in documents]


def sources(splits):
    return [[d.source for d in part] for part in (splits.train, splits.validation, splits.test)]


def test_talksumm_shares_are_exact(tmp_path):
    train = corpus(tmp_path / "a.jsonl", [[note] for note in notes(range(1651))])
    splits = open_splits(train, [], [], shares=(1001, 150, 500))
    assert list(map(len, sources(splits))) == [1001, 150, 500]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.lists(st.integers(0, 20), max_size=40), st.integers(0, 9), st.integers(1, 4))
def test_carving_partitions_whatever_the_order(tmp_path_factory, numbers, seed, shards):
    path, texts = tmp_path_factory.getbasetemp() / "pool.jsonl", notes([0, 1, 2, *numbers])
    splits = open_splits(corpus(path, texts), [], [], seed=seed)
    parts = sources(splits)
    assert all(parts)
    assert sorted(text for part in parts for text in part) == sorted(texts)
    assert sum(len(set(part)) for part in parts) == len(set(texts))
    part = splits.train.numbered(lambda place: place % shards == 0)
    assert [(n, each.id) for n, each in part] == list(enumerate(ids(splits.train)))[::shards]
    backwards = open_splits(corpus(path, texts[::-1]), [], [], seed=seed)
    assert [part[::-1] for part in sources(backwards)] == parts


def test_fingerprint_covers_what_shapes_training(tmp_path):
    train = corpus(tmp_path / "a.jsonl", notes(range(30)))
    other = corpus(tmp_path / "b.jsonl", notes([3]))
    changes = [{}, {"seed": 1}, {"limits": (5, 0, 0)}, {"shares": (1, 1, 1)}, {"test": other}]
    changes.append({"hold_out": corpus(tmp_path / "c.jsonl", notes(range(9)))})
    base = {"train": train, "validation": [], "test": []}
    prints = [open_splits(**base | change).train.fingerprint() for change in changes]
    assert len(set(prints)) == len(changes)
    moved = [str((tmp_path / "a.jsonl").rename(tmp_path / "z.jsonl"))]
    assert open_splits(moved, [], []).train.fingerprint() == prints[0]


def test_limits_stop_reading_and_draw_on_every_corpus(tmp_path):
    a, b, c, d = (
        corpus(tmp_path / f"{name}.jsonl", notes(range(9 * n, 9 * n + 3)), tail="broken")
        for n, name in enumerate("abcd")
    )
    splits = open_splits(a + b, c, d, limits=(3, 1, 2))
    assert ids(splits.train) == ["a0", "b0", "a1"]
    assert (ids(splits.validation), ids(splits.test)) == (["c0"], ["d0", "d1"])


def test_a_shard_splits_only_its_own_documents(tmp_path, monkeypatch):
    held = corpus(tmp_path / "b.jsonl", notes([99]))
    splits = open_splits(corpus(tmp_path / "a.jsonl", notes(range(8))), held, held)
    split, text_document = [], record_entries.text_document
    monkeypatch.setattr(
        record_entries,
        "text_document",
        lambda id, text: split.append(id) or text_document(id, text),
    )
    part = splits.train.numbered(lambda place: place % 4 == 1)
    assert [each.id for _, each in part] == split == ["a1", "a5"]


def test_leaks_are_left_out_and_reported(tmp_path, caplog):
    reformatted = [s.upper().replace("[", "[1").replace(" ", " , ") for s in paper(1)[10:]]
    texts = ["THIS is note 1 !", "This is note 5.", reformatted, paper(2), paper(3)[:8]]
    quoting = paper(4) + paper(1)[:5]
    splits = open_splits(
        corpus(tmp_path / "train.jsonl", [*texts, quoting]),
        corpus(tmp_path / "dev.jsonl", notes([1])),
        corpus(tmp_path / "test.jsonl", [paper(1)]),
        hold_out=corpus(tmp_path / "other.jsonl", [paper(3)]),
    )
    assert ids(splits.train) == ids(splits.train) == ["train1", "train3", "train5"]
    assert splits.train.left_out == {"train0": "dev0", "train2": "test0", "train4": "other0"}
    assert caplog.text.count("has them too: 3 (train0 is dev0)") == 1


def test_shared_boilerplate_is_no_leak(tmp_path):
    forms = [paper(0) + paper(seed, 20) for seed in range(1, 7)]
    held = corpus(tmp_path / "test.jsonl", forms[1:])
    splits = open_splits(corpus(tmp_path / "train.jsonl", forms[:1]), held, held)
    assert ids(splits.train) == ["train0"]


def test_nothing_left_to_train_on(tmp_path):
    both = corpus(tmp_path / "a.jsonl", notes([1, 2]))
    with pytest.raises(InputError, match="every training document is also in"):
        list(open_splits(both, both, both).train)
    with pytest.raises(InputError, match=r"too few distinct documents \(2\)"):
        open_splits(both, [], [])


def test_the_queries_on_one_text_are_all_kept_and_stay_in_one_split(tmp_path):
    rows = [
        {"text": text, "Query": query, "summary": "Short."}
        for query in ("Who?", " Why  not? ", "")
        for text in notes(range(20))
    ]
    (path := tmp_path / "asked.jsonl").write_text("\n".join(map(json.dumps, rows)))
    splits = open_splits([str(path)], [], [])
    parts = [list(splits.train), splits.validation, splits.test]
    assert [len(part) for part in parts] == [48, 6, 6]
    assert sum(len({document.source for document in part}) for part in parts) == 20
    assert [document.query for document in splits.test[::2]] == ["Who?", "Why not?", None]
