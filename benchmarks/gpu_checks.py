"""Every accelerator check in one command: parity, learning, throughput and peak memory.

    python benchmarks/gpu_checks.py               BERT-base on all this host's GPUs or TPU chips
    python benchmarks/gpu_checks.py --modernbert  ModernBERT-base, on rows of 8,192
    python benchmarks/gpu_checks.py --small       a toy model, which also runs on a CPU

Weights and data are random, so it needs no network, and no packages but jax, flax and optax.
It exits with 1 if a check fails.
"""

import argparse
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))  # the project need not be installed

from extsum_jax.batching.batches import Batch, BatchLimits, padded_size
from extsum_jax.batching.chunks import MARKERS, add_sentence_slots, chunk_examples
from extsum_jax.batching.packing import pack
from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.attention.kernels import KERNELS
from extsum_jax.encoder.network import Encoder
from extsum_jax.methods.bertsum.network import BertsumNetwork, LinearHead, bertsum_loss
from extsum_jax.system.devices import (
    data_mesh,
    peak_tflops,
    quick_compiling,
    replicate,
    replicated,
    shard_rows,
)
from extsum_jax.training.step import (
    Params,
    TrainState,
    TrainStep,
    build_optimizer,
    learning_schedule,
)

BERT, SMALL_BERT = Architecture(), Architecture(64, 32, 2, 2, 64, 128)
_ROTARY = {"global_rotary_base": 160_000.0, "local_rotary_base": 10_000.0}
MODERNBERT = Architecture(
    *(50368, 768, 22, 12, 1152, 8192, 1e-5, "modernbert"), global_every=3, window=64, **_ROTARY
)
SMALL_MODERNBERT = replace(
    SMALL_BERT, layers=3, positions=640, kind="modernbert", global_every=2, window=8, **_ROTARY
)
TOLERANCE = 0.05  # relative; bfloat16 keeps 8 bits, and a wrong mask or scale is off by far more
SENTENCE_TOKENS, TOPIC_WORDS, WARM_UP_STEPS = 32, 20, 3
CLS, SEP = 2 * TOPIC_WORDS, 2 * TOPIC_WORDS + 1
# Whether a check passed, and what it measured.
Verdict = tuple[bool, str]
# One optimizer step on a batch, with a dropout seed. The loss it returns is still on the device.
TakeStep = Callable[[Batch, int], Any]


@dataclass
class Checks:
    shape: Architecture
    rows: int  # per device
    steps: int
    learning_rate: float
    peak_tflops: float | None

    def all(self) -> Iterator[tuple[str, Callable[[], Verdict]]]:
        plain = EncoderSpec(self.shape, "bfloat16", attention_dropout=0.0)
        exact = replace(plain, dtype="float32")
        kernels = {
            name: replace(plain, attention=name)
            for name, kernel in KERNELS.items()
            if kernel.platform == jax.default_backend()
        }
        # A device's peak memory never resets, so the leanest runs go first.
        trained = {f"bfloat16 {name}": spec for name, spec in kernels.items()}
        trained["bfloat16 plain"] = replace(plain, attention_dropout=0.1)
        trained["float32 plain"] = replace(exact, attention_dropout=0.1)
        for name, spec in trained.items():
            yield f"train {name}", partial(self.train, spec)
        yield "parity bfloat16 : float32", partial(self.parity, plain, exact)
        for name, spec in kernels.items():
            yield f"parity {name} : plain", partial(self.parity, spec, plain)

    def parity(self, spec: EncoderSpec, reference: EncoderSpec) -> Verdict:
        """Logits and gradients, on rows that each hold several chunks."""
        sentences = self.shape.positions // SENTENCE_TOKENS
        counts = [1, sentences // 4, sentences // 2] * jax.device_count()
        batch = self.batch(counts, 0)
        mesh, results = data_mesh(), []
        for each in (spec, reference):
            with jax.set_mesh(mesh):
                differentiated = jax.grad(partial(loss_and_logits, each), has_aux=True)
                compute = jax.jit(differentiated, compiler_options=quick_compiling())
                gradients, logits = jax.device_get(
                    compute(replicate(self.params, mesh), shard_rows(batch, mesh), np.uint32(0))
                )
            flat = np.concatenate([array.ravel() for array in jax.tree.leaves(gradients)])
            results.append((logits[batch["slot_segments"] > 0], flat))
        logits, gradients = (
            np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
            for found, wanted in zip(*results, strict=True)
        )
        passed = bool(logits < TOLERANCE and gradients < TOLERANCE)
        return passed, f"logits differ by {logits:.2%}, gradients by {gradients:.2%}"

    def train(self, spec: EncoderSpec) -> Verdict:
        """Whole optimizer steps on full rows, each step on new data. The loss must halve."""
        batches = list(map(self.full_batch, range(self.steps)))
        take_step = self.trainer(spec)
        losses, began = [], time.perf_counter()
        for seed, batch in enumerate(batches):
            if seed == WARM_UP_STEPS:
                jax.block_until_ready(losses)
                warm = time.perf_counter()
            losses.append(take_step(batch, seed))
        jax.block_until_ready(losses)
        steps_per_second = (self.steps - WARM_UP_STEPS) / (time.perf_counter() - warm)

        first, last = float(losses[0]), float(np.mean(jax.device_get(losses[-5:])))
        facts = [
            f"loss {first:.3f} to {last:.3f}",
            f"{steps_per_second * batches[0]['tokens'].size:,.0f} tokens/s",
            f"warm-up {warm - began:.0f} s",
        ]
        if self.peak_tflops:
            length = self.shape.positions
            per_row = 3 * self.shape.operations(length, length // SENTENCE_TOKENS)
            flops = steps_per_second * self.rows * per_row
            facts.append(f"{flops / self.peak_tflops / 1e12:.1%} of the bfloat16 peak")
        if memory := jax.local_devices()[0].memory_stats():
            facts.append(f"peak so far {memory['peak_bytes_in_use'] / 2**30:.1f} GiB")
        return last < first / 2, ", ".join(facts)

    def trainer(self, spec: EncoderSpec) -> TakeStep:
        optimizer = build_optimizer(
            learning_schedule(self.learning_rate, self.steps, 0.2), 0.01, 1.0, 1.0
        )
        mesh = data_mesh()
        params = replicate(self.params, mesh)
        moments = jax.jit(optimizer.init, out_shardings=replicated(mesh))(params)
        state = TrainState(params, {}, moments)

        def loss(*inputs: Any) -> jax.Array:
            return loss_and_logits(spec, *inputs)[0]

        step = TrainStep(loss, optimizer, mesh, state, spec.dtype == "bfloat16")

        def take_step(batch: Batch, seed: int) -> jax.Array:
            nonlocal state
            state, metrics = step(state, [batch], len(batch["tokens"]), seed)
            return metrics["loss"]

        return take_step

    def full_batch(self, seed: int) -> Batch:
        sentences = self.shape.positions // SENTENCE_TOKENS
        return self.batch([sentences] * self.rows * jax.device_count(), seed)

    def batch(self, sentence_counts: Sequence[int], seed: int, share_rows: bool = True) -> Batch:
        """Chunks on one of two topics. A [CLS] can tell its label only by attending to words."""
        random, length, examples = np.random.default_rng(seed), self.shape.positions, []
        for index, count in enumerate(sentence_counts):
            topic = index % 2
            words = random.integers(TOPIC_WORDS, size=(count, SENTENCE_TOKENS - MARKERS))
            (chunk,) = chunk_examples((words + topic * TOPIC_WORDS).tolist(), length, CLS, SEP)
            examples.append(chunk | {"labels": np.full(len(chunk["tokens"]), topic, np.float32)})
        limits = BatchLimits(jax.device_count(), len(examples) * length)
        (batch,) = pack(examples, length, limits, share_rows)
        return add_sentence_slots(batch)

    @cached_property
    def params(self) -> Params:
        """Drawn by NumPy, which spares compiling the initializers."""
        random, initialize = np.random.default_rng(0), network(EncoderSpec(self.shape)).init

        def draw(path: Any, like: jax.ShapeDtypeStruct) -> np.ndarray:
            name = path[-1].key
            spread = like.shape[0] ** -0.5 if name == "kernel" else 0.02
            return random.normal(name == "scale", spread, like.shape).astype(np.float32)

        shapes = jax.eval_shape(initialize, jax.random.key(0), self.batch([1], 0), None)
        return jax.tree.map_with_path(draw, shapes["params"])


def network(spec: EncoderSpec) -> BertsumNetwork:
    return BertsumNetwork(Encoder(spec), LinearHead())


def loss_and_logits(
    spec: EncoderSpec, params: Params, batch: Any, seed: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """-> [], [rows, slots]"""
    logits: Any = network(spec).apply({"params": params}, batch, seed)
    return bertsum_loss(logits, batch), logits


def new_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--rows", type=int, help="of 512, per device and step (default: 32)")
    parser.add_argument("--peak-tflops", type=float, help="of one device, if it is not known here")
    return parser


def checks_for(given: argparse.Namespace, modernbert: bool) -> Checks:
    if given.rows is not None and given.rows != padded_size(max(2, given.rows)):
        sys.exit("--rows must be one of 2, 3, 4, 6, 8, 12, 16, 24, ..., or it would be padded")
    if jax.default_backend() == "cpu" and not given.small:
        sys.exit("JAX found no accelerator; install its build for yours, or give --small")
    peak = given.peak_tflops or peak_tflops()
    if given.small:
        shape = SMALL_MODERNBERT if modernbert else SMALL_BERT
        checks = Checks(shape, given.rows or 4, 30, 3e-3, peak)
    else:
        shape = MODERNBERT if modernbert else BERT
        checks = Checks(shape, max(2, (given.rows or 32) * 512 // shape.positions), 100, 1e-4, peak)
    kind = jax.devices()[0].device_kind
    about = f"jax {jax.__version__}, {jax.device_count()} x {kind}, {checks.rows} rows each"
    print(about, shape, sep="\n", file=sys.stderr)
    return checks


def main() -> int:
    parser, failed = new_parser(__doc__), False
    parser.add_argument("--modernbert", action="store_true")
    given = parser.parse_args()
    for name, check in checks_for(given, given.modernbert).all():
        try:
            passed, facts = check()
        except Exception as error:  # one kernel's failure must not hide the other results
            traceback.print_exc()
            passed, facts = False, type(error).__name__
        print(f"{'ok' if passed else 'FAILED':7}{name:27}{facts}", flush=True)
        failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
