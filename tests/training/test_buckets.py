"""A bucket's stand-in is in memory. benchmarks/bucket_run.py runs the real clients."""

import os
from contextlib import closing
from unittest.mock import Mock

import pytest
from etils.epath import backend, gpath
from fsspec.implementations.memory import MemoryFileSystem

import extsum_jax
from extsum_jax.datasets.pipeline import step_examples
from extsum_jax.datasets.prepared import open_prepared
from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import read_history
from extsum_jax.saved.runs import find_checkpoint
from extsum_jax.system.storage import absolute
from extsum_jax.training.metrics import MetricWriter


@pytest.fixture
def bucket(monkeypatch):
    assert os.environ["EPATH_USE_TF"] == "0"
    # etils may have read that too early, and would then look for Google's credentials.
    monkeypatch.setattr(gpath, "_is_tf_installed", lambda: False)
    memory = MemoryFileSystem(skip_instance_cache=True)
    memory.store, memory.pseudo_dirs = {}, [""]
    memory.makedirs = lambda *_, **__: None  # a bucket has no folders
    monkeypatch.setattr(backend.fsspec_backend, "fs", lambda _: memory)
    return memory


def refuse_writing(bucket, monkeypatch):
    monkeypatch.setattr(bucket, "open", Mock(side_effect=Exception("Access denied, 403")))


def test_an_unfinished_save_is_not_a_checkpoint(bucket):
    run = absolute("gs://bucket/run")
    best = run / "checkpoints" / "best"
    (best / "10/_CHECKPOINT_METADATA").write_text('{"commit_timestamp_nsecs": 1}')
    with pytest.raises(InputError, match="has no checkpoint yet"):
        find_checkpoint(run, run)
    (best / "5/_CHECKPOINT_METADATA").write_text('{"custom_metadata": {"score": 1.0}}')
    (best / "5/commit_success.txt").write_text("")
    assert find_checkpoint(run, run) == best / "5"


def test_metrics_are_uploaded_only_when_asked(bucket, monkeypatch, caplog):
    run = absolute("gs://bucket/run")
    with closing(MetricWriter(run, 0, 9)) as writer:
        for step in (1, 2, 3):
            writer.write(step, {"validation_loss": 1.0})
        assert not bucket.store
        with monkeypatch.context() as outage:
            refuse_writing(bucket, outage)
            writer.upload()
        assert "the metrics were not uploaded" in caplog.text
        writer.upload()
    (events,) = (run / "tensorboard").iterdir()
    assert events.read_bytes().count(b"validation_loss") == 3

    with closing(MetricWriter(run, 2, 9)) as resumed:
        resumed.write(3, {"validation_loss": 0.5})
        resumed.upload()
    assert [line["validation_loss"] for line in read_history(run)] == [1.0, 1.0, 0.5]


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_bucket_that_may_not_be_written_is_refused(bucket, monkeypatch, extsum, flags):
    refuse_writing(bucket, monkeypatch)
    status, _, errors = extsum("train", "--config=quickstart", "--workdir=gs://bucket/run", *flags)
    assert status == 1
    assert "cannot write in gs://bucket/run (Access denied, 403)" in errors


def test_data_prepared_in_a_bucket_is_that_prepared_on_a_disk(bucket, micro_settings):
    def first_step(place):
        folder = extsum_jax.prepare("quickstart", micro_settings | {"runtime.prepared_dir": place})
        assert folder.startswith(place)
        examples = next(step_examples(open_prepared(absolute(folder)), 24, seed=0))
        return [example["tokens"].tolist() for example in examples]

    assert first_step("gs://bucket/prepared") == first_step("")
