"""A run knows its corpus again, whichever version began it and however sentences are split."""

import json

import pytest

from extsum_jax.corpora import entry
from extsum_jax.corpora.configured import data_fingerprint, is_same_data
from extsum_jax.corpora.splits import open_splits

SUMMARY = (
    "Cllr. Dunn left the Dept. of Agric. in {}.1 Few noticed. [4] « Je reste. » Das kostete 7 Mio."
    ' Euro.\n- "Why?" Maria asked.\nAna: it is\nlate' + " and so we went on" * 9
)
CORPORA = {
    "prose": lambda n: {"text": f"Note {n} is here. It is short.", "summary": SUMMARY.format(n)},
    "lists": lambda n: {"text": [f"Note {n}."], "references": [["One. Two.", " "], "Go. Run."]},
    "labels": lambda n: {"text": [f"Note {n}.", "It is short."], "labels": [1, n % 2]},
    "lines": lambda n: {"article": f"case {n} .\nit works .", "abstract": " a . b . \n it is ,"},
    "spaces": lambda n: {"article": f"case {n} . it works .", "abstract": " a . b . \n it is ,"},
}
# What version 0.1.0 stored for each.
RELEASED = {
    "prose": "3dd30dd2fdb8b9e38bceb000b8ef6924e1ce73bcb8f3b0171b387e24b06bbf64",
    "lists": "3cce0a95f45a203ad466dcaa5a29b6f04757a1038a0b93fec4f50ab2cde28f8f",
    "labels": "f19f3e0d5e13bf025196616ac9fe1d07c62a379d6006d1f9eab4eb561942b346",
    "lines": "ff5e70276b296bbcd7e4874ed2259fd7f6e34844d274d9741e58f68e8af13b07",
    "spaces": "e5d5e5a2c08ad365e3fa589801811887697c85e7da7c852fac2b54e08956ef05",
}


def splits(folder, name, **changes):
    records = [CORPORA[name](n) for n in range(20)]
    for part, rows in ("train", records[:17]), ("validation", records[17:]):
        rows[0] |= changes.get(part, {})
        (folder / f"{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return open_splits([str(folder / "train.jsonl")], [str(folder / "validation.jsonl")], [])


@pytest.mark.parametrize("name", CORPORA)
def test_another_splitter_changes_nothing(tmp_path, monkeypatch, name):
    stored = data_fingerprint(splits(tmp_path, name))
    monkeypatch.setattr(entry, "sentence_spans", lambda text: [(0, 2), (2, len(text))])
    assert is_same_data(stored, splits(tmp_path, name))
    assert is_same_data(RELEASED[name], splits(tmp_path, name))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("prose", {"train": {"summary": "Other."}}),
        ("prose", {"validation": {"text": "Other."}}),
        ("prose", {"validation": {"summary": SUMMARY.format(17).replace("Few", "few")}}),
        ("labels", {"validation": {"labels": [0, 1]}}),
    ],
)
def test_a_changed_corpus_is_told_apart(tmp_path, name, changes):
    stored = data_fingerprint(splits(tmp_path, name))
    changed = splits(tmp_path, name, **changes)
    assert not is_same_data(stored, changed)
    assert not is_same_data(RELEASED[name], changed)
