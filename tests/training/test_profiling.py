from types import SimpleNamespace

import jax
import numpy as np
import optax
import pytest
from etils import epath

from extsum_jax import new_config
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.system.devices import data_mesh, replicate
from extsum_jax.training.profiling import Trace, encoder_operations, utilization
from extsum_jax.training.step import TrainState, TrainStep


@pytest.mark.parametrize(("steps", "first"), [(range(7, 100), 27), (range(1, 3), 1)])
def test_a_trace_is_of_a_few_steps_after_compiling(tmp_path, steps, first):
    trace = Trace(epath.Path(tmp_path), steps, is_wanted=True)
    for step in steps:
        trace.before(step, ())
        with jax.profiler.TraceAnnotation(f"step <{step}>"):
            pass
        trace.after(step, ())
    (file,) = tmp_path.glob("profile/plugins/profile/*/*.xplane.pb")
    traced = [step for step in steps if f"step <{step}>".encode() in file.read_bytes()]
    assert traced == [step for step in steps if first <= step < first + 5]


def test_the_share_of_the_peak_counts_the_products_of_real_tokens(monkeypatch):
    config, blocks = new_config("chunksumm"), [{"tokens": np.zeros(1024)}]
    per_token = 12 * 6 * (4 * 768**2 + 2 * 768 * 3072 + 2 * 768 * 512)
    assert encoder_operations(Blueprint(config, Architecture()), blocks) == 1024 * per_token
    assert encoder_operations(Blueprint(new_config("coverage")), [{}]) == 0
    assert utilization(0) == {}
    assert set(utilization(1e9)) == {"tflops_per_device"}
    device = SimpleNamespace(device_kind="NVIDIA H100 80GB HBM3")
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    assert utilization(989e11 * jax.device_count())["peak_share"] == pytest.approx(0.1)


def test_a_step_in_one_program_equals_a_step_in_two(monkeypatch):
    mesh, optimizer, results = data_mesh(), optax.adam(0.1), []
    batch = {"x": np.arange(2.0 * jax.device_count(), dtype=np.float32)}

    def loss(params, batch, seed):
        return ((params["head"] * batch["x"] - params["encoder"] * seed) ** 2).sum()

    for backend in ("cpu", "gpu"):
        monkeypatch.setattr(jax, "default_backend", lambda backend=backend: backend)
        trainable, frozen = {"head": np.float32(1)}, {"encoder": np.float32(2)}
        state = replicate(TrainState(trainable, frozen, optimizer.init(trainable)), mesh)
        step = TrainStep(loss, optimizer, mesh, state, bfloat16_encoder=True)
        for batches in ([batch], [batch, batch], [batch]):
            state, metrics = step(state, batches, 2, 3)
        results.append(jax.device_get((state, metrics)))
    jax.tree.map(lambda *pair: np.testing.assert_allclose(*pair, 1e-6), *results)
