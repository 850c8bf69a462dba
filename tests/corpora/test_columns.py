"""Columns are chosen by name and by what they hold; a doubt is put to the user."""

import json
import logging

import pytest

from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.evaluation.prediction_files import PredictionsFile

TEXT, OTHER, GIST = "The lift stops between floors.", "We sent for the engineer.", "Lift is stuck"


def write(folder, record):
    path = folder / "c.jsonl"
    path.write_text(json.dumps(record))
    return path


@pytest.mark.parametrize(
    "record",
    [
        {"source": "email", "description": TEXT, "resolution": OTHER},
        {"source": "https://example.org/a-b-c-d.html", "message": TEXT},
        {"article": 4711, "description": TEXT},
        {"document": "lift.pdf", "body": TEXT},
        {"input": TEXT, "output": OTHER},
        {"description": OTHER, "text": TEXT},
    ],
)
def test_the_text(tmp_path, caplog, record):
    caplog.set_level(logging.INFO)
    [document] = Corpus(write(tmp_path, record), need_references=False)
    assert document.texts == [TEXT]
    assert f"text from {next(k for k in record if record[k] == TEXT)!r}" in caplog.text


@pytest.mark.parametrize(
    ("fields", "summary"),
    [
        ({"target": "1", "output": OTHER}, OTHER),
        ({"reference": "AB-12", "summary": GIST}, GIST),
        ({"references": "AB-12 AB-13", "summary": GIST}, GIST),
        ({"target": "电梯停在两层之间"}, "电梯停在两层之间"),
    ],
)
def test_the_summary(tmp_path, fields, summary):
    [document] = Corpus(write(tmp_path, {"text": TEXT} | fields))
    assert document.references == ((summary,),)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"source": "email", "Fault": TEXT}, "'source' holds no prose. Name it with --text-field"),
        ({"article": "A-17", "Fault": TEXT}, "Name it with --text-field"),
        ({"description": TEXT, "notes": OTHER}, "could be in 'description' or 'notes'"),
        ({"source": OTHER, "Fault": TEXT * 3}, "could be in 'source' or 'Fault'"),
        ({"text": TEXT, "target": "0"}, "'target' holds no prose. Name it with --summary-field"),
        ({"text": TEXT, "output": "not spam"}, "'output' holds no prose"),
    ],
)
def test_doubts(tmp_path, record, message):
    with pytest.raises(InputError, match=message):
        list(Corpus(write(tmp_path, record)))


def test_a_field_that_the_user_names_is_never_doubted(tmp_path):
    path = write(tmp_path, {"source": "email", "description": TEXT, "target": "0"})
    [document] = Corpus(path, Fields("source", "target"))
    assert (document.texts, document.references) == (["email"], (("0",),))


@pytest.mark.parametrize(
    "fields",
    [
        {"summary": OTHER, "generated": TEXT},
        {"Summary": TEXT, "text": OTHER, "reference": OTHER, "model": "big"},
        {"sentences": [OTHER], "prediction": TEXT, "generated": OTHER},
    ],
)
def test_the_predictions(tmp_path, fields):
    predictions = PredictionsFile(write(tmp_path, {"id": "a"} | fields))
    [summary] = predictions.take([Document.from_sentences("a", [TEXT])])
    assert summary["sentences"] == [{"text": TEXT}]


def test_a_summary_beside_other_prose_may_be_the_reference(tmp_path):
    with pytest.raises(InputError, match="could be in 'summary' or 'ours'"):
        PredictionsFile(write(tmp_path, {"id": "a", "summary": OTHER, "ours": TEXT}))
