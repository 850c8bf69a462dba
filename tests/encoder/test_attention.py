"""The accelerator paths, as far as a CPU can check them."""

import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax._src.cudnn import fused_attention_stablehlo as cudnn
from jax.experimental.pallas.ops.tpu import splash_attention as splash
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec

from extsum_jax import Document, InputError, new_config
from extsum_jax.batching.batches import BatchLimits
from extsum_jax.config import override
from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.attention import choice, tiled
from extsum_jax.encoder.attention.choice import Attention
from extsum_jax.encoder.attention.kernels import KERNELS, chosen_kernel
from extsum_jax.encoder.dropout import attention_mask, token_seeds
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.encoder.sequences import Sequences
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS
from extsum_jax.system.devices import data_mesh
from extsum_jax.training.step import build_optimizer, learning_schedule

HEADS = {method: (method, {}) for method in METHODS} | {
    "transformer": ("bertsum", {"head.kind": "transformer", "head.layers": 1}),
    "chunksumm": ("chunksumm", {"encoder.rematerialize": True}),
    "modernbert": ("chunksumm", {"encoder.rematerialize": True, "examples.max_tokens": 640}),
}
MODERNBERT = {"kind": "modernbert", "positions": 640, "global_every": 2, "window": 8}
MODERNBERT |= {"global_rotary_base": 1e4, "local_rotary_base": 1e4}
DOCUMENT = Document.from_sentences("d", ["We test it.", "It works.", "So."], [["It works."]])
SPLASH = {"encoder.attention": "splash", "encoder.attention_dropout": 0.0}
CUDNN = SPLASH | {"encoder.attention": "cudnn"}
CUDNN_CALL = "__cudnn$fmhaScaleBiasSoftmax"


@pytest.fixture
def pretend(monkeypatch):
    """Makes our code, though not JAX's, believe that it runs on the given platform."""
    return lambda platform: monkeypatch.setattr(jax, "default_backend", lambda: platform)


@pytest.fixture
def kernels_on_cpu(monkeypatch):
    """Splash is interpreted. cuDNN is swapped for JAX's own version of the same call."""
    interpreted = partial(splash.make_splash_mha_single_device, interpret=True)
    monkeypatch.setattr(splash, "make_splash_mha_single_device", interpreted)
    attend = jax.nn.dot_product_attention
    monkeypatch.setattr(
        jax.nn,
        "dot_product_attention",
        lambda *vectors, **options: attend(*vectors, **options | {"implementation": "xla"}),
    )


@pytest.fixture
def build(micro_encoder):
    def method_and_batch(head, changes, dtype="bfloat16", devices=1):
        name, settings = HEADS[head]
        config, encoder = new_config(name), Pretrained(str(micro_encoder))
        override(config, {"examples.max_tokens": 64} | settings | changes)
        tables = METHODS[name].fit_tables(config, [DOCUMENT])
        shape = replace(encoder.architecture, **MODERNBERT if head == "modernbert" else {})
        blueprint = Blueprint(config, shape, encoder.vocabulary(), tables)
        method = METHODS[name](blueprint, dtype)
        long = Document.from_sentences("d", DOCUMENT.texts * 60, DOCUMENT.references)
        (examples,) = method.training_examples([long if head == "modernbert" else DOCUMENT])
        return method, method.batches(2 * examples, BatchLimits(devices))[0]

    return method_and_batch


def shapes_of(method, batch):
    return jax.eval_shape(method.network.init, jax.random.key(0), batch, None)["params"]


def random_params(method, batch):
    random = np.random.default_rng(0)
    return jax.tree.map(lambda like: random.normal(0, 0.4, like.shape), shapes_of(method, batch))


def attention_results(spec, length, window=0, queries=0):
    """Outputs without and with a gradient, and the gradients: ours, and by the formula."""
    random, rows = np.random.default_rng(0), 2 * jax.device_count()
    segments = np.sort(random.integers(1, 5, (rows, length)), axis=1).astype(np.int32) % 4
    columns = np.sort(random.integers(length, size=(rows, queries))) if queries else None
    own = np.tile(np.arange(length), (rows, 1)) if columns is None else columns
    query, cotangent = random.normal(0, 1, (2, *own.shape, 2, 8)).astype(np.float32)
    key, value = random.normal(0, 1, (2, rows, length, 2, 8)).astype(np.float32)
    seeds = token_seeds(np.uint32(1), np.arange(rows * length).reshape(rows, length))
    keys = Sequences(key, segments, seeds)
    asking = keys if columns is None else keys.at(columns)
    real, rate = np.asarray(asking.segments)[..., None, None] > 0, spec.attention_dropout

    def ours(query, key, value):
        inputs = asking._replace(states=query), keys._replace(states=key), value
        return Attention(spec, window).apply({}, *inputs).reshape(query.shape) * real

    def formula(query, key, value):
        visible = asking.segments[:, :, None] == segments[:, None]
        visible &= abs(own[:, :, None] - np.arange(length)) <= (window or length)
        logits = jnp.einsum("rqhs,rkhs->rhqk", query, key) / 8**0.5
        weights = jax.nn.softmax(logits, where=visible[:, None])
        if mask := attention_mask(2, rate, asking.seeds, seeds, ()):
            weights *= mask.kept() / (1 - rate)
        return jnp.einsum("rhqk,rkhs->rqhs", weights, value) * real

    def results(attend):
        output, backward = jax.vjp(attend, query, key, value)
        return attend(query, key, value), output, *backward(cotangent)

    with jax.default_matmul_precision("highest"):
        expected = jax.jit(partial(results, formula))()
    with jax.set_mesh(data_mesh()):
        return zip(jax.jit(partial(results, ours))(), expected, strict=True)


@pytest.mark.parametrize(
    ("backend", "dtype", "length", "window", "queries", "rate"),
    [
        ("cpu", "float32", 40, 0, 0, 0),
        ("cpu", "bfloat16", 40, 0, 5, 0.3),
        ("gpu", "float32", 40, 0, 5, 0.3),
        ("gpu", "bfloat16", 40, 0, 0, 0),
        ("cpu", "float32", 43, 4, 0, 0.3),  # local, in blocks
        ("cpu", "float32", 100, 0, 0, 0.3),  # the rest in tiles
        ("cpu", "bfloat16", 100, 4, 20, 0),
        ("gpu", "float32", 100, 0, 0, 0),
    ],
)
def test_attention_has_the_outputs_and_gradients_of_the_formula(
    pretend, monkeypatch, backend, dtype, length, window, queries, rate
):
    pretend(backend)
    monkeypatch.setattr(choice, "_MOST_DENSE_KEYS", 50)
    monkeypatch.setattr(tiled, "_QUERIES", 16)
    monkeypatch.setattr(tiled, "_CPU_KEYS", 24)
    spec = EncoderSpec(Architecture(), dtype, attention_dropout=rate)
    for found, wanted in attention_results(spec, length, window, queries):
        np.testing.assert_allclose(found, wanted, atol=1e-5 if dtype == "float32" else 0.08)


@pytest.mark.usefixtures("kernels_on_cpu")
@pytest.mark.parametrize(
    ("kernel", "length", "window"), [("splash", 300, 0), ("cudnn", 101, 0), ("cudnn", 101, 8)]
)
def test_a_kernel_matches_the_formula_on_packed_rows(pretend, kernel, length, window):
    pretend(KERNELS[kernel].platform)
    dtype, tolerance = ("float32", 5e-5) if kernel == "splash" else ("bfloat16", 0.08)
    spec = EncoderSpec(Architecture(), dtype, attention_dropout=0, attention=kernel)
    for found, wanted in attention_results(spec, length, window):
        np.testing.assert_allclose(found, wanted, atol=tolerance)


@pytest.mark.parametrize(
    ("device", "changes", "training", "kernel"),
    [
        ("NVIDIA H100 80GB HBM3", {}, True, "cudnn"),
        ("NVIDIA H100 80GB HBM3", {"attention_dropout": 0.1}, True, None),
        ("NVIDIA H100 80GB HBM3", {"attention_dropout": 0.1}, False, "cudnn"),
        ("NVIDIA H100 80GB HBM3", {"dtype": "float32"}, False, None),
        ("NVIDIA L4", {}, True, None),
    ],
)
def test_auto_takes_a_kernel_only_where_it_has_run_and_changes_nothing(
    pretend, monkeypatch, device, changes, training, kernel
):
    pretend("gpu")
    monkeypatch.setattr(jax, "local_devices", lambda: [SimpleNamespace(device_kind=device)])
    spec = EncoderSpec(Architecture(), "bfloat16", attention_dropout=0, attention="auto")
    assert chosen_kernel(replace(spec, **changes), training) == kernel


@pytest.mark.usefixtures("kernels_on_cpu")
def test_splash_leaves_a_networks_outputs_in_training_as_they_were(build, pretend):
    pretend("tpu")
    logits = []
    for changes in (SPLASH, {"encoder.attention_dropout": 0.0}):
        method, batch = build("bertsum", changes, "float32", jax.device_count())
        inputs = {"params": random_params(method, batch)}, batch, np.uint32(1)
        with jax.set_mesh(data_mesh()):
            traced = jax.jit(method.network.apply).trace(*inputs)
            assert ("pallas_call" in str(traced.jaxpr)) == (changes is SPLASH)
            logits.append(traced.lower().compile()(*inputs))
    np.testing.assert_allclose(*logits, atol=1e-5)


@pytest.mark.parametrize(
    ("platforms", "backend", "changes", "calls"),
    [
        (("tpu", "cuda"), "tpu", {}, set()),
        (("tpu",), "tpu", SPLASH, {"tpu_custom_call"}),
        (("cuda",), "gpu", CUDNN, {CUDNN_CALL, CUDNN_CALL + "Backward"}),
    ],
    ids=["plain", "splash", "cudnn"],
)
@pytest.mark.parametrize("head", HEADS)
def test_the_train_step_lowers_for_four_accelerators(
    build, pretend, monkeypatch, head, platforms, backend, changes, calls
):
    pretend(backend)
    # JAX looks for the cuDNN library and for real devices, though lowering uses neither.
    monkeypatch.setattr(cudnn, "check_cudnn_version", lambda: 91200)
    monkeypatch.setattr(cudnn.dispatch, "prim_requires_devices_during_lowering", set())
    method, batch = build(head, changes, devices=4)
    optimizer = build_optimizer(learning_schedule(1e-3, 10, 0.1), 0.01, 1.0, 1.0)

    def step(params, state, seed, batch):
        def loss_of(params):
            return method.loss(method.network.apply({"params": params}, batch, seed), batch)

        loss, gradients = jax.value_and_grad(loss_of)(params)
        updates, state = optimizer.update(gradients, state, params)
        return loss, optax.apply_updates(params, updates), state

    mesh = AbstractMesh((4,), ("rows",), (AxisType.Auto,))

    def placed(tree, *axes):
        sharding = NamedSharding(mesh, PartitionSpec(*axes))
        return jax.tree.map(
            lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), tree
        )

    params = shapes_of(method, batch)
    whole = placed((params, jax.eval_shape(optimizer.init, params), np.uint32(0)))
    allowed = [jax.export.DisabledSafetyCheck.custom_call(call) for call in calls]
    with jax.sharding.use_abstract_mesh(mesh):
        export = jax.export.export(jax.jit(step), platforms=platforms, disabled_checks=allowed)
        exported = export(*whole, placed(batch, "rows"))
    assert (exported.platforms, exported.nr_devices) == (platforms, 4)
    assert set(re.findall(r"tpu_custom_call|__cudnn\$\w+", exported.mlir_module())) == calls


@pytest.mark.parametrize(
    ("platform", "changes", "dtype", "message"),
    [
        ("cpu", SPLASH, "bfloat16", "splash trains only on a TPU, and this is a CPU"),
        ("tpu", CUDNN, "bfloat16", "cudnn trains only on a GPU, and this is a TPU"),
        ("gpu", CUDNN, "float32", "cudnn needs bfloat16"),
        ("tpu", {"encoder.attention": "splash"}, "bfloat16", "set encoder.attention_dropout=0"),
        ("gpu", CUDNN | {"encoder.backend": "transformers"}, "bfloat16", "backend=packed"),
        ("gpu", {"encoder.attention": "flash"}, "bfloat16", "one of plain, auto, cudnn, splash"),
    ],
)
def test_a_kernel_that_cannot_run_is_refused_before_training(
    build, pretend, platform, changes, dtype, message
):
    pretend(platform)
    with pytest.raises(InputError, match=message):
        shapes_of(*build("bertsum", changes, dtype))


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_model_trained_with_a_kernel_predicts_anywhere_by_the_plain_program(build, kernel):
    plain, batch = build("bertsum", {}, "float32")
    fused, _ = build("bertsum", SPLASH | {"encoder.attention": kernel}, "float32")
    variables = {"params": shapes_of(plain, batch)}
    programs = [jax.jit(m.network.apply).lower(variables, batch, None) for m in (plain, fused)]
    assert programs[0].as_text() == programs[1].as_text()


def test_the_gpu_checks_pass_without_the_packages_that_a_bare_gpu_machine_lacks():
    script = Path(__file__).parents[2] / "benchmarks" / "gpu_checks.py"
    absent = ["tensorflow", "ml_collections", "rouge_score", "transformers", "huggingface_hub"]
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent})); "
        "import jax; jax.config.update('jax_disable_most_optimizations', True); "
        f"runpy.run_path({str(script)!r}, run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "--small"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"(?m)^ok +(\w+ \w+)", done.stdout) == [
        "train bfloat16",
        "train float32",
        "parity bfloat16",
    ]
    losses = np.array(re.findall(r"loss (\S+) to (\S+),", done.stdout), float)
    assert (losses[:, 0] > 0.5).all() and (losses[:, 1] < 0.1).all()
