import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import jax
import numpy as np
import pytest
from etils import epath

import extsum_jax
from extsum_jax.datasets.pipeline import step_examples
from extsum_jax.datasets.prepared import open_prepared
from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import read_history
from extsum_jax.saved.models import load_model
from extsum_jax.saved.runs import find_checkpoint
from extsum_jax.summary import Summary
from extsum_jax.training.metrics import MetricWriter
from extsum_jax.training.settings import resolve
from extsum_jax.training.step import learning_schedule

# Trains, and sends itself SIGKILL between two steps or when a save is written but not yet renamed.
TRAIN = """
import json, os, signal, sys
import extsum_jax
from extsum_jax.training.metrics import MetricWriter

workdir, settings, moment = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3]
write = MetricWriter.write

def write_then_die(self, step, metrics):
    write(self, step, metrics)
    if moment == "step" and step == 8:
        os.kill(os.getpid(), signal.SIGKILL)

def die_before_renaming(event, arguments):
    if moment == "save" and event == "os.rename" and str(arguments[1]).endswith("latest/6"):
        os.kill(os.getpid(), signal.SIGKILL)

MetricWriter.write = write_then_die
sys.addaudithook(die_before_renaming)
extsum_jax.train("quickstart", workdir, settings)
"""


def train_in_subprocess(workdir, settings, killed_at="never", **environment):
    command = [sys.executable, "-c", TRAIN, workdir, json.dumps(settings), killed_at]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def last_weights(run):
    return load_model(run / "checkpoints" / "latest").params


def losses(run):
    return [(line["step"], line["loss"]) for line in read_history(run) if "loss" in line]


def test_a_run_holds_its_metrics_plot_checkpoints_and_test_predictions(micro_run):
    assert [step for step, _ in losses(micro_run)] == list(range(1, 10))
    assert losses(micro_run)[-1][1] < losses(micro_run)[0][1]
    assert (micro_run / "loss.png").read_bytes().startswith(b"\x89PNG")
    (events,) = (micro_run / "tensorboard").glob("events.out.tfevents.*")
    for logged in (b"validation_rouge1", b"learning_rate", b"    train.epochs = 3\n", b"samples/4"):
        assert logged in events.read_bytes()
    rates = [line["learning_rate"] for line in read_history(micro_run) if "loss" in line]
    assert rates == pytest.approx([3e-3 * (10 - step) / 9 for step in range(1, 10)])
    scores = {
        line["step"]: line["validation_rouge1"] + line["validation_rouge2"]
        for line in read_history(micro_run)
        if "validation_loss" in line
    }
    assert list(scores) == [3, 6, 9]
    assert os.listdir(micro_run / "checkpoints" / "best") == [str(max(scores, key=scores.get))]  # noqa: PTH208
    (predictions,) = micro_run.glob("evaluations/*/predictions/quickstart.jsonl")
    assert len(predictions.read_text().splitlines()) == 4


def test_validation_scores_are_what_evaluate_gives(micro_run, quickstart):
    best = next((micro_run / "checkpoints" / "best").iterdir())
    logged = [line for line in read_history(micro_run) if line["step"] == int(best.name)][-1]
    evaluation = extsum_jax.evaluate(
        extsum_jax.load(best), quickstart / "validation.jsonl", limit=4
    )
    assert evaluation.systems[0].means["rouge1"] == pytest.approx(logged["validation_rouge1"])


def test_four_devices_match_one(micro_run, micro_settings, tmp_path):
    result = train_in_subprocess(tmp_path, micro_settings, JAX_NUM_CPU_DEVICES="4")
    assert result.returncode == 0, result.stderr
    assert "some of the 4 devices sit idle" in result.stderr
    np.testing.assert_allclose(losses(tmp_path), losses(micro_run), atol=1e-5)
    for ours, theirs in zip(
        *map(jax.tree.leaves, map(last_weights, (tmp_path, micro_run))), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_killed_runs_resume_to_the_weights_of_an_unbroken_one(micro_run, micro_settings, tmp_path):
    assert train_in_subprocess(tmp_path, micro_settings, "save").returncode == -signal.SIGKILL
    left = sorted(path.name for path in (tmp_path / "checkpoints" / "latest").iterdir())
    assert left == ["3", "6.orbax-checkpoint-tmp"]
    # As it would lie in a bucket, or in a copy of one: under its final name, but not marked.
    latest = tmp_path / "checkpoints" / "latest"
    unfinished = (latest / left[1]).rename(latest / "6")
    (unfinished / "commit_success.txt").unlink()
    (unfinished / "_CHECKPOINT_METADATA").write_text('{"commit_timestamp_nsecs": null}')
    (latest / "3" / "commit_success.txt").unlink()  # which orbax 0.12.0 does not write on a disk
    assert find_checkpoint(tmp_path, latest).name == "3"
    with pytest.raises(InputError, match="a save that did not finish"):
        load_model(unfinished)
    assert train_in_subprocess(tmp_path, micro_settings, "step").returncode == -signal.SIGKILL
    extsum_jax.train(None, tmp_path)  # the workdir alone
    jax.tree.map(np.testing.assert_array_equal, last_weights(tmp_path), last_weights(micro_run))
    jax.tree.map(
        np.testing.assert_array_equal, load_model(tmp_path).params, load_model(micro_run).params
    )
    assert losses(tmp_path) == losses(micro_run)


def test_a_changed_config_or_corpus_leaves_the_run_alone(
    micro_run, micro_settings, quickstart, tmp_path
):
    run = shutil.copytree(micro_run, tmp_path / "run")
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match=r"train\.epochs was 3 and is now 4"):
        extsum_jax.train("quickstart", run, micro_settings | {"train.epochs": 4})
    with pytest.raises(InputError, match=r"attention_dropout was 0\.1 and is now 0\.5"):
        extsum_jax.train("quickstart", run, micro_settings | {"encoder.attention_dropout": 0.5})
    corpus = tmp_path / "train.jsonl"
    others = {f"data.{split}": quickstart / f"{split}.jsonl" for split in ("validation", "test")}
    micro_settings = micro_settings | others
    corpus.write_text((quickstart / "train.jsonl").read_text().replace(" the ", " a ", 1))
    with pytest.raises(InputError, match="the corpus has changed"):
        extsum_jax.train("quickstart", run, micro_settings | {"data.train": str(corpus)})
    assert all(
        path.read_bytes() == content for path, content in before.items() if path.name != ".lock"
    )

    shutil.copy(quickstart / "train.jsonl", corpus)  # the same corpus, moved
    extsum_jax.train(
        "quickstart", run, micro_settings | {"data.train": str(corpus), "runtime.log_every": 5}
    )
    assert losses(run) == losses(micro_run)
    assert len(extsum_jax.evaluate(run).systems[0].scores) == 4
    corpus.write_text((quickstart / "test.jsonl").read_text())
    with pytest.raises(InputError, match="has changed since it was trained"):
        extsum_jax.evaluate(run)


def test_training_overwrites_neither_a_users_files_nor_a_finished_run(
    micro_run, micro_settings, tmp_path
):
    (tmp_path / "tokenizer.json").write_text("mine")
    with pytest.raises(InputError, match=r"another program's tokenizer\.json"):
        extsum_jax.train("quickstart", tmp_path, micro_settings)
    run = shutil.copytree(micro_run, tmp_path / "run", ignore=shutil.ignore_patterns("latest"))
    with pytest.raises(InputError, match="has lost checkpoints/latest"):
        extsum_jax.train("quickstart", run, micro_settings)
    (run / "nested").mkdir()
    with pytest.raises(InputError, match=r"has no model\.json"):
        load_model(run / "nested")


def test_a_model_to_start_from_passes_on_neither_its_corpus_nor_its_hardware(micro_run, tmp_path):
    run = shutil.copytree(micro_run, tmp_path / "run")
    manifest = json.loads((run / "model.json").read_text())
    manifest["config"] |= {"runtime.platform": "gpu", "encoder.attention": "cudnn"}
    (run / "model.json").write_text(json.dumps(manifest))
    config = resolve(None, {"init": str(run), "data.train": "/mine.csv"})
    assert (config.runtime.platform, config.encoder.attention) == ("", "plain")
    assert (config.data.train, config.data.test, config.data.limits) == (
        ("/mine.csv",),
        (),
        (0, 0, 0),
    )
    assert config.train.epochs == 3


def test_starting_from_a_model_checks_its_shapes_and_leaves_no_run(
    micro_run, micro_settings, tmp_path
):
    changes = {"init": str(micro_run), "head.kind": "transformer"}
    with pytest.raises(InputError, match="does not fit this config: head/layer_0"):
        extsum_jax.train("quickstart", tmp_path, micro_settings | changes)
    assert not (tmp_path / "model.json").exists()


def test_fine_tuning_keeps_the_starting_model_unless_it_is_beaten(
    micro_run, micro_settings, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(micro_run.parent)
    changes = {"init": micro_run.name, "train.learning_rate": 1e-9, "train.epochs": 1}
    extsum_jax.train("quickstart", tmp_path, micro_settings | changes)
    assert "the validation split has only 4 document(s)" in caplog.text
    monkeypatch.chdir(tmp_path)
    evaluation = extsum_jax.train(None, tmp_path)
    assert evaluation["quickstart (init)"].means == evaluation["quickstart"].means
    jax.tree.map(
        np.testing.assert_array_equal, load_model(tmp_path).params, load_model(micro_run).params
    )


def test_the_coverage_model_is_fine_tuned_with_muon_and_resumes(quickstart, tmp_path, monkeypatch):
    settings = {"init": "general", "data.train": str(quickstart / "train.jsonl")}
    settings |= {"data.limits": (4, 2, 2), "train.batch_size": 4, "train.epochs": 3}
    settings |= {"train.validations": 1, "runtime.log_every": 1}
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    extsum_jax.train(None, whole, settings)
    start, end = load_model("general"), load_model(whole / "checkpoints" / "latest")
    assert (end.blueprint.config.method, end.blueprint.config.train.optimizer) == (
        "coverage",
        "muon",
    )
    moved = jax.tree.leaves(jax.tree.map(lambda a, b: abs(a - b).max(), start.params, end.params))
    assert 0 < max(moved) < 0.1
    assert losses(whole)[-1][1] < losses(whole)[0][1]

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(MetricWriter, "upload", lambda _: signal.raise_signal(signal.SIGTERM))
        extsum_jax.train(None, broken, settings | {"runtime.save_seconds": 0})
    assert len(losses(broken)) == 2
    extsum_jax.train(None, broken, settings)
    jax.tree.map(np.testing.assert_array_equal, last_weights(broken), end.params)
    assert losses(broken) == losses(whole)


def test_shards_make_one_dataset_whose_key_follows_the_labels(micro_settings, tmp_path):
    settings = micro_settings | {"runtime.prepared_dir": str(tmp_path)}
    assert extsum_jax.prepare("quickstart", settings, (1, 2)) is None
    folder = epath.Path(extsum_jax.prepare("quickstart", settings, (0, 2)))
    assert extsum_jax.prepare("quickstart", settings | {"train.epochs": 9}) == str(folder)
    assert extsum_jax.prepare("quickstart", settings | {"labels.sentences": 1}) != str(folder)

    alone = extsum_jax.prepare("quickstart", micro_settings)
    prepared = open_prepared(folder)
    assert (prepared.documents, prepared.examples) == (24, 24)

    def steps(first, count, dataset=prepared):
        stream = step_examples(dataset, 10, seed=0, first_step=first)
        return [[example["tokens"].tobytes() for example in next(stream)] for _ in range(count)]

    six = steps(0, 6)
    epochs = [[example for step in six[start : start + 3] for example in step] for start in (0, 3)]
    assert len(set(epochs[0])) == 24
    assert set(epochs[0]) == set(epochs[1])
    assert epochs[0] != epochs[1]
    assert steps(2, 4) == six[2:]
    assert steps(0, 6, open_prepared(epath.Path(alone))) == six


def test_sample_summaries_reach_tensorboard_as_an_indented_block(tmp_path):
    texts = ["![x](http://localhost/x.png)\n\n<img src=x>\r```", "a\x0b# b " * 40 + "\ud800"]
    document = extsum_jax.Document.from_sentences("\n[id](x)", texts, [texts])
    with closing(MetricWriter(epath.Path(tmp_path), 0, 1)) as writer:
        writer._add_events = Mock()
        writer.write_samples(1, [Summary(document, (0, 1), np.ones(2))])
    (event,) = writer._add_events.call_args.args[1]
    lines = event.summary.value[0].tensor.string_val[0].decode().splitlines()
    assert "    [0] ![x](http://localhost/x.png) <img src=x> ```" in lines
    assert all(line.startswith("    ") for line in lines if line)


def test_the_rate_warms_up_and_decays():
    rates = [float(learning_schedule(1.0, 6, 0.34)(step)) for step in range(6)]
    assert rates == pytest.approx([0.5, 1, 0.8, 0.6, 0.4, 0.2])
