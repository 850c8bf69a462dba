import json
import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest

import extsum_jax
from extsum_jax import document
from extsum_jax.config import PACKAGE
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.system import workers

CORPUS = PACKAGE / "resources" / "quickstart" / "test.jsonl"


def test_workers_keep_the_order_read_little_ahead_and_pass_errors_on(use_workers):
    use_workers()
    numbers = iter(range(-50, 50))
    results = workers.spread(lambda number: 1 / number, numbers)
    assert [next(results) for _ in range(3)] == [1 / -50, 1 / -49, 1 / -48]
    assert next(numbers) < -30
    with pytest.raises(ZeroDivisionError):
        list(results)


def test_workers_end_when_their_parent_is_killed():
    script = """
import itertools, os, time
from extsum_jax.system import workers
workers._SECONDS_PER_WORKER, workers._cores = 0, lambda: 2
for doer in workers.spread(lambda _: time.sleep(0.01) or os.getpid(), itertools.count()):
    if doer != os.getpid():
        os.kill(os.getpid(), 9)
"""
    # The output's pipe stays open for as long as any worker lives.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -9


def test_a_job_goes_on_if_its_worker_cannot_start(monkeypatch, caplog):
    monkeypatch.setattr(workers, "_SECONDS_PER_WORKER", 0)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    has_room, parent = workers._Worker.has_room, os.getpid()
    monkeypatch.setattr(workers._Worker, "has_room", lambda w: w._trial.exception() and has_room(w))
    assert list(workers.spread(lambda n: n / (os.getpid() == parent), [1, 2, 3])) == [1, 2, 3]
    assert "could not start" in caplog.text


def test_a_batch_job_gives_the_same_summaries_and_messages_on_workers(
    extsum, use_workers, monkeypatch, tmp_path
):
    for number, each in enumerate(Corpus(CORPUS)):
        (tmp_path / f"{number}.txt").write_text(each.source)
    (tmp_path / "5.txt").write_text("...")
    records = [{"text": text, "query": "piers"} for text in ("The pier is shut.", "Fog.", "", "Hi")]
    (tmp_path / "records.jsonl").write_text("\n".join(map(json.dumps, records)))
    job = "summarize", tmp_path, "--model", "dialogue", "--format", "json"
    status, summaries, messages = extsum(*job)
    assert (status, len(summaries.splitlines())) == (1, 11)
    use_workers()
    monkeypatch.setattr(document, "_GROUP_CHARACTERS", 500)
    *spread, own_messages = extsum(*job)
    assert spread == [status, summaries]
    assert sorted(own_messages.splitlines()) == sorted(messages.splitlines())


def test_a_daemon_process_works_alone(use_workers, monkeypatch):
    use_workers()
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert list(workers.spread(abs, [-1, 2])) == [1, 2]


def test_evaluation_is_the_same_in_small_groups_on_workers(use_workers, monkeypatch):
    alone = extsum_jax.evaluate(["lexrank", "lead"], CORPUS).to_dict()
    use_workers()
    monkeypatch.setattr(document, "_GROUP_CHARACTERS", 500)
    assert extsum_jax.evaluate(["lexrank", "lead"], CORPUS).to_dict() == alone


def test_workers_prepare_the_same_examples(use_workers, micro_encoder):
    encoder = Pretrained(str(micro_encoder))
    blueprint = Blueprint(
        extsum_jax.new_config("bertsum"), encoder.architecture, encoder.vocabulary()
    )
    method = Bertsum(blueprint, "float32")
    marked = extsum_jax.Document.from_sentences("m", ["the [SEP] is text"], [["text"]])
    groups = [[placed] for placed in enumerate([*Corpus(CORPUS), marked])]
    use_workers()
    spread = list(workers.spread(method.prepared_documents, groups))
    np.testing.assert_equal(spread, list(map(method.prepared_documents, groups)))
