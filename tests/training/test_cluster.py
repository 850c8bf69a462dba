"""Several hosts on loopback, preemption, and storage that fails."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from unittest.mock import Mock

import fsspec
import jax
import numpy as np
import pytest
from tensorboardX.record_writer import RecordWriter

import extsum_jax
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import read_history
from extsum_jax.saved.checkpoints import Checkpoints
from extsum_jax.saved.models import load_model
from extsum_jax.system.devices import data_mesh, fully_sharded
from extsum_jax.system.storage import absolute
from extsum_jax.training.metrics import MetricWriter
from extsum_jax.training.workdir import exclusive

# `extsum`, which once $AT_STEP is logged and earlier saves are whole, runs the code in $THEN.
INTERRUPTED = """
import os, resource, signal, sys, time
from pathlib import Path
from extsum_jax.cli.main import main
from extsum_jax.training.metrics import MetricWriter

write = MetricWriter.write

def write_then_interrupt(self, step, metrics):
    write(self, step, metrics)
    if str(step) == os.environ.get("AT_STEP"):
        run = Path(sys.argv[sys.argv.index("--workdir") + 1])
        while not (run / "checkpoints/latest/3").exists():
            time.sleep(0.05)
        exec(os.environ["THEN"])

MetricWriter.write = write_then_interrupt
sys.exit(main())
"""


@pytest.fixture
def launch(micro_settings, tmp_path):
    processes = []

    def start(*flags, **environment):
        settings = [f"--config.{key}={value}" for key, value in micro_settings.items()]
        command = ["train", "--config", "quickstart", "--workdir", tmp_path, *settings, *flags]
        processes.append(
            subprocess.Popen(
                [sys.executable, "-c", INTERRUPTED, *command],
                env=os.environ | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()


def two_hosts(launch, *flags, **second_host):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    cluster = {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address}
    cluster |= {"EXTSUM_HOSTS": "2", "JAX_NUM_CPU_DEVICES": "2"}
    return [
        launch("--distributed", *flags, EXTSUM_HOST=str(host), **cluster, **extra)
        for host, extra in enumerate([{}, second_host])
    ]


def finish(process):
    out, errors = process.communicate(timeout=600)
    return process.returncode, out, errors


def assert_same_run(run, reference):
    weights = (load_model(each / "checkpoints" / "latest").params for each in (run, reference))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), *weights)
    for ours, theirs in zip(read_history(run), read_history(reference), strict=True):
        for key in {"step", "loss", "validation_loss", "validation_rouge1"} & set(theirs):
            assert ours[key] == pytest.approx(theirs[key], abs=1e-4)
    ours, theirs = (
        json.loads(min(each.glob("evaluations/*/results.json")).read_text())
        for each in (run, reference)
    )
    for results in (ours, theirs):  # the settings under `runtime` may differ
        del results["systems"][0]["origin"]["config"]
    assert (ours["documents"], ours["systems"]) == (4, theirs["systems"])


@pytest.mark.parametrize("sharded", [False, True])
def test_two_hosts_match_one_process(launch, micro_run, tmp_path, sharded):
    first, second = map(finish, two_hosts(launch, f"--config.runtime.shard_parameters={sharded}"))
    assert (first[0], second[0]) == (0, 0), first[2] + second[2]
    assert ("| quickstart" in first[1], "| quickstart" in second[1]) == (True, False)
    assert_same_run(tmp_path, micro_run)
    (start,) = map(json.loads, (tmp_path / "starts.jsonl").read_text().splitlines())
    assert (start["hosts"], start["devices"], start["versions"]["jax"]) == (
        2,
        {"cpu": 4},
        jax.__version__,
    )


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_one_process_finishes_what_two_sharded_hosts_began(
    launch, micro_run, micro_settings, tmp_path, name
):
    then = f"os.kill(os.getpid(), signal.{name})"
    first, second = two_hosts(
        launch, "--config.runtime.shard_parameters=true", AT_STEP="4", THEN=then
    )
    if name == "SIGKILL":
        assert finish(second)[0] == -signal.SIGKILL
        first.kill()
        finish(first)
    else:
        assert [finish(host)[0] for host in (first, second)] == [143, 143]
        assert max(int(path.name) for path in tmp_path.glob("checkpoints/latest/*")) > 3
    extsum_jax.train("quickstart", tmp_path, micro_settings)
    assert_same_run(tmp_path, micro_run)


def after_logging(monkeypatch, step, action):
    write = MetricWriter.write

    def write_then_act(self, logged, metrics):
        write(self, logged, metrics)
        if logged == step:
            action()

    monkeypatch.setattr(MetricWriter, "write", write_then_act)


def saved_steps(run):
    return [path.name for path in run.glob("checkpoints/latest/*") if path.name.isdigit()]


def test_sigterm_saves_at_once_though_sighup_follows(micro_settings, tmp_path, monkeypatch):
    def shut_down():
        for number in (signal.SIGTERM, signal.SIGHUP):
            assert callable(signal.getsignal(number))  # or the signal would end the tests
            signal.raise_signal(number)

    after_logging(monkeypatch, 4, shut_down)
    close = Checkpoints.close  # and again, while the save is being written
    monkeypatch.setattr(Checkpoints, "close", lambda self: (shut_down(), close(self)))
    with pytest.raises(SystemExit, match="143"):
        extsum_jax.train("quickstart", tmp_path, micro_settings)
    assert saved_steps(tmp_path) == ["4"]


def test_a_failed_tensorboard_flush_costs_only_its_own_log(tmp_path, monkeypatch, caplog):
    with closing(MetricWriter(absolute(tmp_path), 0, 50)) as writer:
        monkeypatch.setattr(RecordWriter, "flush", Mock(side_effect=OSError("no route")))
        for step in range(1, 51):
            writer.write(step, {"validation_loss": 1.0})
    assert len(read_history(tmp_path)) == 50
    assert caplog.text.count("TensorBoard's log ends at step 1: no route") == 1


def test_a_failed_save_stops_the_run_and_keeps_the_last_checkpoint(launch, tmp_path):
    no_room = "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    status, _, errors = finish(launch(AT_STEP="4", THEN=no_room))
    assert (status, "could not save a checkpoint" in errors) == (1, True), errors
    assert "Traceback" not in errors
    assert saved_steps(tmp_path) == ["3"]
    assert load_model(tmp_path / "checkpoints" / "latest").params


def test_a_loss_that_is_not_finite_is_never_saved(micro_settings, tmp_path):
    settings = micro_settings | {"train.learning_rate": 1e30, "runtime.save_seconds": 0}
    with pytest.raises(InputError, match="not finite by step 2"):
        extsum_jax.train("quickstart", tmp_path, settings)
    assert saved_steps(tmp_path) == ["1"]
    assert all(np.isfinite(array).all() for array in jax.tree.leaves(load_model(tmp_path).params))


def test_two_runs_cannot_share_a_workdir(micro_settings, tmp_path, monkeypatch):
    with exclusive(tmp_path), pytest.raises(InputError, match="being trained by another process"):
        extsum_jax.train("quickstart", tmp_path, micro_settings)
    # Where there are no locks, a later start takes over.
    after_logging(monkeypatch, 4, lambda: (tmp_path / "starts.jsonl").write_text("{}\n"))
    with pytest.raises(InputError, match="another process has taken over"):
        extsum_jax.train("quickstart", tmp_path, micro_settings)
    assert saved_steps(tmp_path) == ["3"]


def test_a_run_meant_for_an_accelerator_fails_at_once_on_a_cpu(tmp_path):
    with pytest.raises(InputError, match="meant for a tpu, but JAX found only a cpu"):
        extsum_jax.train("bertsum_arxiv_linear", tmp_path / "run", {"runtime.platform": "tpu"})
    assert not (tmp_path / "run").exists()


def test_the_mesh_takes_devices_of_several_slices(monkeypatch):
    @dataclass(frozen=True)
    class Gpu:
        id: int
        slice_index: int
        platform = device_kind = "gpu"

    nodes = [Gpu(number, number % 2) for number in range(4)]
    monkeypatch.setattr(jax, "devices", lambda: nodes)
    assert [device.id for device in data_mesh().devices] == [0, 2, 1, 3]


def test_fsdp_splits_matrices_along_their_longest_axis():
    tree = {"wide": np.zeros((4, 8)), "tall": np.zeros((8, 4)), "bias": np.zeros(8)}
    specs = {name: tuple(each.spec) for name, each in fully_sharded(tree, data_mesh()).items()}
    assert specs == {"wide": (None, "rows"), "tall": ("rows",), "bias": ()}


def test_a_corpus_in_a_bucket_is_read_and_fetched_again_when_it_changes():
    bucket = fsspec.filesystem("memory")
    for text in ("First version.", "The second version."):
        bucket.pipe("/bucket/data/a.jsonl", json.dumps({"text": text, "summary": "s"}).encode())
        for url in ("memory://bucket/data", "memory://bucket/data/*.jsonl"):
            assert [document.source for document in Corpus(url)] == [text]
    with pytest.raises(InputError, match="no such file"):
        Corpus("memory://bucket/other")


def test_a_bucket_path_is_already_absolute():
    assert str(absolute("gs://bucket/run") / "model.json") == "gs://bucket/run/model.json"
