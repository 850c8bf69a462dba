"""Where a step's time goes: a trace of a few steps, and the share of the hardware's peak."""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from etils import epath

from extsum_jax.batching.batches import Example
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.system.devices import peak_tflops
from extsum_jax.system.storage import write_whole
from extsum_jax.training.feed import WARM_UP_STEPS

logger = logging.getLogger(__name__)
_TRACED_STEPS = 5
_operations = lru_cache(1 << 15)(Architecture.operations)


class Trace:
    """The first host records some of `steps`, late enough that compiling is over."""

    def __init__(self, run: epath.Path, steps: range, is_wanted: bool) -> None:
        self._folder, self._recording = run / "profile", ExitStack()
        end = WARM_UP_STEPS + _TRACED_STEPS if is_wanted and jax.process_index() == 0 else 0
        self._steps = steps[:end][-_TRACED_STEPS:]

    def before(self, step: int, state: Any) -> None:
        if step in self._steps[:1]:
            jax.block_until_ready(state)
            scratch = self._recording.enter_context(tempfile.TemporaryDirectory())
            self._recording.callback(self._keep, Path(scratch))
            options = jax.profiler.ProfileOptions()
            options.python_tracer_level = 0  # it would slow the host that is being measured
            self._recording.enter_context(jax.profiler.trace(scratch, profiler_options=options))

    def after(self, step: int, state: Any) -> None:
        if step in self._steps[-1:]:
            jax.block_until_ready(state)
            self.close()

    def close(self) -> None:
        self._recording.close()

    def _keep(self, scratch: Path) -> None:
        """The profiler itself cannot write to every place that a workdir may be."""
        for path in filter(Path.is_file, scratch.rglob("*")):
            target = self._folder / path.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            write_whole(target, path.read_bytes())
        logger.info("the trace from step %d is in %s", self._steps[0], self._folder)


def encoder_operations(blueprint: Blueprint, examples: Sequence[Example]) -> int:
    """Of the matrix products that a step needs. Padding, recomputing and heads do not count."""
    config, shape, total = blueprint.config, blueprint.architecture, 0
    for example in examples:
        if shape is None or "tokens" not in example:
            continue
        length = config.examples.max_tokens
        blocks, rest = divmod(len(example["tokens"]), length)
        if "sentence" in example:  # a chunk, whose last layer is computed only at each [CLS]
            sentences = int(np.count_nonzero(example["sentence"] >= 0))
            total += _operations(shape, len(example["tokens"]), sentences)
        else:
            total += blocks * _operations(shape, length, length) + _operations(shape, rest, rest)
    return total if config.encoder.frozen else 3 * total


def utilization(operations_per_second: float) -> dict[str, float]:
    """The metrics to log: none without an encoder, and no share where the peak is unknown."""
    tflops, peak = operations_per_second / jax.device_count() / 1e12, peak_tflops()
    if not tflops:
        return {}
    return {"tflops_per_device": tflops} | ({"peak_share": tflops / peak} if peak else {})
