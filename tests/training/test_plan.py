import json
import shutil

import pytest
from etils import epath

import extsum_jax
from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.datasets.prepared import open_prepared
from extsum_jax.errors import InputError
from extsum_jax.training import plan
from extsum_jax.training.plan import dry_run


def test_a_dry_run_prints_the_plan_and_writes_nothing(
    extsum, micro_settings, tmp_path, monkeypatch
):
    monkeypatch.setenv("EXTSUM_CACHE", str(tmp_path / "cache"))
    settings = [f"--config.{key}={value}" for key, value in micro_settings.items()]
    flags = ["--workdir", tmp_path / "runs/new", "--distributed", "--dry-run"]
    status, out, _ = extsum("train", "--config", "quickstart", *settings, *flags)
    assert status == 0
    assert "24 training, 4 validation, 4 test" in out
    assert "steps       9, with 24 examples in an epoch\n" in out
    assert extsum("train", "--config", "quickstart", *flags, "--train", "absent.csv")[0] == 1

    corpus = {"data.train": str(extsum_jax.load_config("quickstart").data.train[0])}
    assert dry_run("coverage_cpu", tmp_path / "run", corpus | {"data.limits": (8, 2, 2)}).steps
    assert {path.name for path in tmp_path.rglob("*")} <= {"cache", "compiled"}


def test_a_dry_run_knows_the_run_that_is_there(micro_run, micro_settings):
    found = dry_run("quickstart", micro_run, micro_settings)
    assert (found.steps_done, found.steps) == (9, 9)
    with pytest.raises(InputError, match=r"train\.epochs was 3 and is now 4"):
        dry_run("quickstart", micro_run, micro_settings | {"train.epochs": 4})


def test_a_dry_run_finds_what_training_would_only_after_preparing(micro_settings, tmp_path):
    with pytest.raises(InputError, match=r"selection\.strategy must be"):
        dry_run("quickstart", tmp_path, micro_settings | {"selection.strategy": "top"})


def test_an_export_that_lacks_its_weights_is_no_workdir(micro_settings, tmp_path):
    shutil.copy(BUNDLED_MODELS / "dialogue" / "model.json", tmp_path)
    with pytest.raises(InputError, match="is an exported model"):
        dry_run("quickstart", tmp_path, micro_settings)


def test_a_large_corpus_is_counted_but_only_sampled(micro_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_ALWAYS_SAMPLED", 10)
    changes = {"data.limits": (60, 4, 4), "examples.max_tokens": 48, "examples.min_tokens": 0}
    found = dry_run("quickstart", tmp_path, micro_settings | changes)
    true = open_prepared(epath.Path(extsum_jax.prepare("quickstart", micro_settings | changes)))
    assert found.sampled < found.documents[0] == true.documents
    assert found.examples == pytest.approx(true.examples, rel=0.1)
    assert f"estimated from {found.sampled} documents" in str(found)


def test_a_dry_run_reads_the_weights(micro_settings, micro_encoder, tmp_path):
    encoder = shutil.copytree(micro_encoder, tmp_path / "encoder")
    settings = json.loads((encoder / "config.json").read_text()) | {"intermediate_size": 64}
    (encoder / "config.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match="does not fit this config"):
        dry_run("quickstart", tmp_path / "run", micro_settings | {"encoder.name": str(encoder)})


@pytest.mark.parametrize("command", [dry_run, extsum_jax.train])
def test_a_workdir_that_cannot_be_made_is_refused(command, micro_settings, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write in"):
        command("quickstart", tmp_path / "file" / "run", micro_settings)


@pytest.mark.parametrize(
    ("corpus", "workdir", "refused"),
    [
        ("", "", True),
        ("", "runs/a", True),
        ("*.jsonl", "", True),
        ("**/*.jsonl", "runs/a", True),
        ("train.jsonl", "", False),
        ("*.jsonl", "runs/a", False),
    ],
)
def test_a_corpus_never_takes_in_the_runs_own_files(
    corpus, workdir, refused, micro_settings, quickstart, tmp_path
):
    shutil.copy(quickstart / "train.jsonl", tmp_path)
    settings = micro_settings | {"data.train": str(tmp_path / corpus)}
    if refused:
        with pytest.raises(InputError, match="would take in the files that the run writes"):
            extsum_jax.train("quickstart", tmp_path / workdir, settings)
    else:
        assert dry_run("quickstart", tmp_path / workdir, settings).documents == (24, 4, 4)
    assert [path.name for path in tmp_path.iterdir()] == ["train.jsonl"]
