"""How near the hardware's limits training runs: the encoder, the data pipeline and compilation.

python benchmarks/limits.py encoder     # share of the matrix-product peak
taskset -c 0 python benchmarks/limits.py pipeline
python benchmarks/limits.py compiling   # the steps at which a new shape first appears
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
from etils import epath

import extsum_jax
from extsum_jax.batching.batches import Batch, BatchLimits
from extsum_jax.config import DEFAULT_ENCODER, data_path
from extsum_jax.datasets.pipeline import step_examples
from extsum_jax.datasets.prepared import open_prepared
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.matmul import product
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.summarizing.runner import rounded_kernels
from extsum_jax.system.devices import fastest_precision, reuse_freed_memory
from extsum_jax.training.feed import WARM_UP_STEPS, training_limits

CORPORA = {"dialogsum": "dialogsum/dialogsum.train.*", "arxiv": "arxiv/memsum/train_*"}


def best_seconds(function: Callable[..., Any], *arguments: Any, repeats: int = 4) -> float:
    function, arguments, times = jax.jit(function), jax.device_put(arguments), []
    for _ in range(repeats):
        began = time.perf_counter()
        jax.block_until_ready(function(*arguments))
        times.append(time.perf_counter() - began)
    return min(times)


def encoder() -> None:
    pretrained, rows, length = Pretrained(DEFAULT_ENCODER), 2, 512
    shape, params = pretrained.architecture, {"params": pretrained.params()}
    per_token = 2 * shape.width * (4 * shape.width + 2 * shape.feed_forward + 2 * length)
    operations = rows * length * shape.layers * per_token
    order = np.tile(np.arange(length), (rows, 1))
    batch = {"tokens": order, "positions": order, "serial": order, "segments": order * 0 + 1}
    for dtype in dict.fromkeys([fastest_precision(), "float32"]):
        sides = np.ones((2048, 768), dtype), np.ones((768, 3072), dtype)
        peak = 2 * 2048 * 768 * 3072 / best_seconds(product, *sides, repeats=50)
        network = Encoder(EncoderSpec(shape, dtype))

        def total(params: Any, batch: Batch, seed: Any, network: Encoder = network) -> jax.Array:
            return (network.apply(params, batch, seed) ** 3).sum()

        row = {name: array[:1] for name, array in batch.items()}  # as prediction takes them
        rounded = rounded_kernels(jax.device_put(params), dtype)
        forward = operations / rows / best_seconds(total, rounded, row, None, repeats=20)
        both = 3 * operations / best_seconds(jax.grad(total), params, batch, np.uint32(0))
        print(
            f"{dtype}: peak {peak / 1e9:.0f} GFLOP/s, forward {forward / peak:.0%}, "
            f"forward and backward with dropout {both / peak:.0%}"
        )


def steps(corpus: str, limits: BatchLimits) -> Iterator[list[Batch]]:
    config, pretrained = (
        extsum_jax.load_config(f"bertsum_{corpus}_linear"),
        Pretrained(DEFAULT_ENCODER),
    )
    splits = {"data.train": data_path(CORPORA[corpus]), "data.validation": (), "data.test": ()}
    prepared = open_prepared(epath.Path(extsum_jax.prepare(config, splits)))
    method = Bertsum(Blueprint(config, pretrained.architecture, pretrained.vocabulary()), "float32")
    stream = partial(step_examples, prepared, config.train.batch_size, 0)
    limits = method.with_shapes_of(limits, islice(stream(), WARM_UP_STEPS))
    return (method.batches(examples, limits) for examples in stream())


def pipeline() -> None:
    """From the prepared files to packed batches of an accelerator's size."""
    for corpus in CORPORA:
        stream = steps(corpus, BatchLimits(1, 8192))
        next(stream)
        began = time.perf_counter()
        tokens = sum((b["segments"] > 0).sum() for step in islice(stream, 2000) for b in step)
        print(f"{corpus}: {tokens / (time.perf_counter() - began):,.0f} tokens/s")


def compiling() -> None:
    for corpus in CORPORA:
        for limits in (training_limits(), BatchLimits(1, 32768), BatchLimits(8, 8192)):
            first: dict[Any, int] = {}
            for number, step in enumerate(islice(steps(corpus, limits), 2000), 1):
                for batch in step:
                    first.setdefault((*batch["tokens"].shape, batch["slots"].shape[1]), number)
            print(f"{corpus}, {limits}: (rows, length, slots) first at step {first}")


if __name__ == "__main__":
    reuse_freed_memory()
    {work.__name__: work for work in (encoder, pipeline, compiling)}[sys.argv[1]]()
