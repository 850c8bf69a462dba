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


def use_workers(monkeypatch):
    monkeypatch.setattr(workers, "_ALONE_SECONDS", 0)
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: 2)


def test_workers_keep_the_order_read_little_ahead_and_pass_errors_on(monkeypatch):
    use_workers(monkeypatch)
    numbers = iter(range(-50, 50))
    results = workers.spread(lambda number: 1 / number, numbers)
    assert [next(results) for _ in range(3)] == [1 / -50, 1 / -49, 1 / -48]
    assert next(numbers) < -40
    with pytest.raises(ZeroDivisionError):
        list(results)


def test_workers_end_when_their_parent_is_killed():
    script = """
import itertools, os
from extsum_jax.system import workers
workers._ALONE_SECONDS, workers.loky.cpu_count = 0, lambda: 2
for _ in workers.spread(bytes, itertools.repeat(400_000)):
    os.kill(os.getpid(), 9)
"""
    # The output's pipe stays open for as long as any worker lives.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -9


def test_a_daemon_process_works_alone(monkeypatch):
    use_workers(monkeypatch)
    monkeypatch.setitem(workers.multiprocessing.current_process()._config, "daemon", True)
    assert list(workers.spread(abs, [-1, 2])) == [1, 2]


def test_evaluation_is_the_same_in_small_groups_on_workers(monkeypatch):
    alone = extsum_jax.evaluate(["lexrank", "lead"], CORPUS).to_dict()
    use_workers(monkeypatch)
    monkeypatch.setattr(document, "_GROUP_CHARACTERS", 500)
    assert extsum_jax.evaluate(["lexrank", "lead"], CORPUS).to_dict() == alone


def test_workers_prepare_the_same_examples(monkeypatch, micro_encoder):
    encoder = Pretrained(str(micro_encoder))
    blueprint = Blueprint(
        extsum_jax.new_config("bertsum"), encoder.architecture, encoder.vocabulary()
    )
    method = Bertsum(blueprint, "float32")
    marked = extsum_jax.Document.from_sentences("m", ["the [SEP] is text"], [["text"]])
    groups = [[placed] for placed in enumerate([*Corpus(CORPUS), marked])]
    use_workers(monkeypatch)
    spread = list(workers.spread(method.prepared_documents, groups))
    np.testing.assert_equal(spread, list(map(method.prepared_documents, groups)))
