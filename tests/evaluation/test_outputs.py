"""Results replace only our own files, and names from files stay harmless."""

import json
from dataclasses import replace

import pytest

import extsum_jax
from extsum_jax import InputError


@pytest.fixture
def corpus(quickstart):
    return quickstart / "test.jsonl"


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name[0] != "."]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("name", ["results.json", "predictions/lead.jsonl"])
def test_evaluate_keeps_a_file_that_it_did_not_write(corpus, tmp_path, name):
    (tmp_path / "predictions").mkdir()
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match="was not written by extsum"):
        extsum_jax.evaluate("lead", corpus, output=tmp_path)
    assert contents(tmp_path) == {name: b'{"mine": 1}'}


def test_new_results_leave_no_stale_file_and_spare_the_predictions_being_scored(corpus, tmp_path):
    extsum_jax.evaluate("lexrank", corpus, output=tmp_path)
    (tmp_path / "predictions" / "notes.jsonl").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would be replaced"):
        extsum_jax.evaluate(
            (), corpus, predictions=tmp_path / "predictions/lexrank.jsonl", output=tmp_path
        )
    assert contents(tmp_path) == before
    extsum_jax.evaluate("lead", corpus, output=tmp_path)
    assert set(before) - set(contents(tmp_path)) == {"predictions/lexrank.jsonl"}


def test_a_report_replaces_its_own_files_unless_they_were_edited(corpus, tmp_path):
    for protocol in ("standard", "bertsum-report"):
        extsum_jax.evaluate("lead", corpus, protocol=protocol, output=tmp_path / protocol)
        extsum_jax.report([tmp_path / protocol], tmp_path / "out")
        assert set(contents(tmp_path / "out")) == {
            "report.md",
            "report.csv",
            "report.tex",
            f"{protocol}.png",
        }
    (tmp_path / "out" / "report.md").write_text("my notes")
    with pytest.raises(InputError, match=r"report\.md .* has been edited"):
        extsum_jax.report([tmp_path / "standard"], tmp_path / "out")
    assert (tmp_path / "out" / "report.md").read_text() == "my notes"


def test_a_receipt_cannot_name_a_file_outside_its_folder(corpus, tmp_path):
    extsum_jax.evaluate("lead", corpus, output=tmp_path / "out")
    (tmp_path / "mine").write_bytes((tmp_path / "out" / "results.json").read_bytes())
    receipt = tmp_path / "out" / ".extsum-evaluation.json"
    listed = json.loads(receipt.read_text())
    others = dict.fromkeys(["../mine", str(tmp_path / "mine")], listed["results.json"])
    receipt.write_text(json.dumps(listed | others))
    extsum_jax.evaluate("lead", corpus, output=tmp_path / "out")
    assert (tmp_path / "mine").exists()


def test_names_from_files_reach_neither_the_terminal_nor_other_folders(extsum, corpus, tmp_path):
    named = replace(extsum_jax.load("lexrank"), name="a\x1b]0;title\x07")
    assert "\x1b" not in extsum_jax.evaluate(named, corpus, output=tmp_path / "scores").table()
    report = "report", tmp_path / "scores", "--output", tmp_path / "out"
    status, *printed = extsum(*report)
    assert (status, "\x1b" in "".join(printed)) == (0, False)
    results = tmp_path / "scores" / "results.json"
    results.write_text(results.read_text().replace('"standard"', '"../escaped"'))
    assert extsum(*report)[0] == 1
    assert not (tmp_path / "escaped.png").exists()
    assert "\x1b" not in extsum("evaluate", "--model", "lead", "--test", "gone\x1b[2J.csv")[2]


def test_a_model_named_oracle_is_scored_on_its_own_picks(corpus):
    lead = extsum_jax.load("lead")
    evaluation = extsum_jax.evaluate(
        extsum_jax.Summarizer("oracle", lead.predict), corpus, protocol="bertsum-report"
    )
    assert evaluation["oracle (given)"].means == evaluation["lead"].means
    assert evaluation["lead"].means["rouge1"] < evaluation["oracle"].means["rouge1"] == 100


@pytest.mark.parametrize("field", ["rouge1", "context", "mean"])
def test_damaged_results_get_a_short_error(corpus, tmp_path, field):
    extsum_jax.evaluate("lead", corpus, limit=1, output=tmp_path)
    results = tmp_path / "results.json"
    results.write_text(results.read_text().replace(f'"{field}"', '"other"'))
    with pytest.raises(InputError, match="cannot be read"):
        extsum_jax.report([tmp_path], tmp_path / "out")
