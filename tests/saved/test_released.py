"""What users stored with a release opens whole and scores as it did. See released/."""

import json
import re
import shutil
import tarfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import extsum_jax
from extsum_jax.config import BUNDLED_MODELS

ROOT = Path(__file__).parents[2]
RUNS = ["bertsum", "transformer", "chunksumm", "coverage", "coverage_encoder"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parent / "released" / "format_1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    written_in = json.loads((folder / "golden.json").read_text())["home"]
    for path in [folder / "golden.json", *folder.glob("*/*/model.json")]:
        path.write_text(path.read_text().replace(written_in, str(folder)))
    return folder


@pytest.fixture(scope="module")
def golden(home):
    return json.loads((home / "golden.json").read_text())


def assert_scores_as_released(model, golden, name, tolerance=2e-5):
    documents = [extsum_jax.Document.from_sentences("probe", **each) for each in golden["probes"]]
    summaries = extsum_jax.load(model).pipe(documents)
    for summary, expected in zip(summaries, golden["models"][name], strict=True):
        np.testing.assert_allclose(summary.scores, expected["scores"], atol=tolerance)
        assert list(summary.indices) == expected["indices"]


def resume(workdir, golden):
    method, changes = golden["runs"][workdir.name]
    return extsum_jax.train(extsum_jax.new_config(method), workdir, golden["common"] | changes)


def test_the_bundled_dialogue_model_picks_the_same_sentences(golden):
    assert_scores_as_released("dialogue", golden, "dialogue")


@pytest.mark.parametrize("name", RUNS)
def test_a_run_and_its_export_score_the_same(home, golden, name):
    assert_scores_as_released(home / "runs" / name, golden, name)
    assert_scores_as_released(home / "exports" / name, golden, name)


@pytest.mark.parametrize("kernel", ["cudnn", "splash"])
def test_a_model_trained_with_an_accelerators_kernel_loads_on_a_cpu(home, golden, tmp_path, kernel):
    path = shutil.copytree(home / "exports" / "bertsum", tmp_path / "model") / "model.json"
    manifest = json.loads(path.read_text())
    manifest["config"] |= {"encoder.attention": kernel, "encoder.attention_dropout": 0.0}
    path.write_text(json.dumps(manifest))
    assert_scores_as_released(path.parent, golden, "bertsum")


def test_a_run_is_evaluated_on_its_own_test_split_and_reported(home, golden):
    run = home / "runs" / "bertsum"
    assert extsum_jax.evaluate(run).systems[0].means == pytest.approx(golden["rouge"]["bertsum"])
    assert len(list(run.glob("evaluations/*"))) == 1
    assert "losses.png" in extsum_jax.report([run], home / "new_report")


def test_fitted_coverage_selection_picks_the_same_sentences(home, golden):
    documents = [extsum_jax.Document.from_sentences("probe", **each) for each in golden["probes"]]
    summaries = extsum_jax.load(home / "exports" / "bertsum").pipe(documents, strategy="coverage")
    assert [list(summary.indices) for summary in summaries] == golden["fitted_coverage"]


def test_a_stopped_run_ends_with_the_scores_of_the_unbroken_one(home, golden):
    resume(home / "stopped" / "bertsum", golden)
    assert_scores_as_released(home / "stopped" / "bertsum", golden, "bertsum", tolerance=1e-3)


def test_a_stopped_coverage_run_goes_on_from_its_prepared_data(home, golden):
    run, prepared = home / "stopped" / "coverage", set((home / "prepared").iterdir())
    extsum_jax.train(None, run)
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    assert [line["step"] for line in lines if "loss" in line] == [1, 2, 3, 4]
    assert set((home / "prepared").iterdir()) == prepared


def test_a_prepared_dataset_opens_whole(home):
    from extsum_jax.datasets.pipeline import step_examples
    from extsum_jax.datasets.prepared import open_prepared

    for manifest in home.glob("runs/*/model.json"):
        facts = json.loads(manifest.read_text())
        prepared = open_prepared(Path(facts["prepared"]))
        assert (prepared.documents, prepared.examples) == (16, facts["examples"])
        assert len(next(step_examples(prepared, 1000, seed=0))) == facts["examples"]


def test_an_evaluation_is_reported_and_both_folders_can_be_written_again(home, golden):
    report = extsum_jax.report([home / "evaluation"], home / "report")
    released = re.findall(r"^\| (\w+) +\| ([\d.]+) / ([\d.]+) / ([\d.]+)", golden["report"], re.M)
    cell = r"([\d.]+) \([\d.]+ to [\d.]+\) +\| "
    assert re.findall(rf"^\| (\w+) +\| {cell * 3}\d+ ", report, re.M) == released != []
    extsum_jax.evaluate("lead", home / "corpus" / "test.jsonl", output=home / "evaluation")
    assert (home / "evaluation" / "predictions" / "lead.jsonl").exists()


def test_every_import_and_name_in_the_docs_exists():
    text = "\n".join(path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    imports = re.findall(r"^from (extsum_jax[\w.]*) import ([\w, ]+)", text, re.MULTILINE)
    dotted = re.findall(r"\b(extsum_jax(?:\.\w+)*)\.(\w+)[(`]", text)
    # The docs of the first release showed these, so they stay whatever today's show.
    released = [
        ("extsum_jax", "load, train, prepare, evaluate, export, report, InputError"),
        ("extsum_jax", "load_config, new_config, Summary, Summarizer, Document"),
        ("extsum_jax.config", "data_path"),
        ("extsum_jax.corpora.corpus", "Corpus"),
        ("extsum_jax.corpora.fields", "Fields"),
        ("extsum_jax.corpora.splits", "open_splits"),
        ("extsum_jax.readers.files", "read_document"),
        ("extsum_jax.readers.sections", "skip_sections"),
        ("extsum_jax.page", "render_page"),
    ]
    assert imports
    assert dotted
    for module, names in imports + dotted + released:
        for name in names.split(","):
            assert hasattr(import_module(module), name.strip()), (module, name)


@pytest.mark.parametrize(("name", "file"), [("coverage", "tables"), ("bertsum", "coverage")])
def test_a_new_export_keeps_a_runs_word_statistics_only_if_told_they_are_public(
    home, golden, tmp_path, name, file
):
    def tables(folder):
        return safetensors.numpy.load_file(folder / f"{file}.safetensors")

    extsum_jax.export(home / "runs" / name, tmp_path / "public", public_corpus=True)
    assert_scores_as_released(tmp_path / "public", golden, name)
    extsum_jax.export(tmp_path / "public", tmp_path / "again")  # it is told only once
    np.testing.assert_equal(tables(tmp_path / "again"), tables(tmp_path / "public"))
    extsum_jax.export(home / "runs" / name, tmp_path / "private")
    own, shared = tables(home / "runs" / name), tables(tmp_path / "private")
    assert not np.isin(own["counted"], shared["counted"]).any()
    assert not any("profile" in key for key in shared)
    general = safetensors.numpy.load_file(BUNDLED_MODELS / "general" / "tables.safetensors")
    assert np.isin(shared["bigram_keys"], general["bigram_keys"]).all()
    assert extsum_jax.load(tmp_path / "private")(golden["probes"][0]["texts"]).indices
