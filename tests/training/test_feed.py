import threading
from itertools import count, islice
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from extsum_jax.batching.batches import BatchLimits
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.training import feed
from extsum_jax.training.feed import packed_ahead, training_limits


@pytest.mark.parametrize("stream", [count(), iter(range(30))], ids=["endless", "finite"])
def test_steps_arrive_in_order_and_closing_ends_the_thread(stream):
    before = set(threading.enumerate())
    steps = packed_ahead(SimpleNamespace(batches=lambda step, _: -step), stream, BatchLimits())
    assert list(islice(steps, 30)) == [(step, -step) for step in range(30)]
    steps.close()
    assert set(threading.enumerate()) <= before


def test_an_error_is_raised_at_its_own_step():
    steps = packed_ahead(
        SimpleNamespace(batches=lambda step, _: 2 // (2 - step)), count(), BatchLimits()
    )
    assert list(islice(steps, 2)) == [(0, 1), (1, 2)]
    with pytest.raises(ZeroDivisionError):
        next(steps)


@pytest.mark.parametrize(
    ("platform", "gibibytes", "tokens"),
    [
        ("gpu", 11, 8192),
        ("gpu", 18, 8192),
        ("gpu", 30, 16384),
        ("gpu", 59, 32768),
        ("gpu", 105, 32768),
        ("tpu", 95, 8192),
    ],
)
def test_a_gpus_default_batch_grows_with_its_memory(monkeypatch, platform, gibibytes, tokens):
    device = SimpleNamespace(
        platform=platform, memory_stats=lambda: {"bytes_limit": gibibytes << 30}
    )
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    monkeypatch.setattr(feed, "process_allgather", lambda own: np.array([own, 4]))  # one of 64 GB
    assert training_limits().tokens_per_device == tokens
    assert training_limits(0, Architecture(layers=24)).tokens_per_device == 8192
    assert training_limits(512).tokens_per_device == 512
