"""The training loop. It takes any iterator of steps, and runs alike on one device or many."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import jax
import numpy as np
from jax.experimental.multihost_utils import process_allgather

from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.saved.checkpoints import Checkpoints
from extsum_jax.training.feed import Step
from extsum_jax.training.metrics import MetricWriter
from extsum_jax.training.preemption import Preempted
from extsum_jax.training.step import Params, TrainState, TrainStep

logger = logging.getLogger(__name__)


@dataclass
class _Interval:
    """The steps since the last log line. Their metrics stay on the device until it ends."""

    started: float = field(default_factory=time.perf_counter)
    metrics: list[dict[str, jax.Array]] = field(default_factory=list)
    tokens: int = 0
    data_seconds: float = 0.0

    def summary(self) -> dict[str, float]:
        steps = jax.device_get(self.metrics)
        seconds = time.perf_counter() - self.started
        return {name: float(np.mean([step[name] for step in steps])) for name in steps[0]} | {
            "tokens_per_second": self.tokens / seconds,
            "step_seconds": seconds / len(steps),
            "data_wait_seconds": self.data_seconds / len(steps),
        }


def run_steps(
    method: Method,
    train_step: TrainStep,
    state: TrainState,
    stream: Iterator[Step],
    steps: range,
    validate: Callable[[Params], dict[str, float]],
    checkpoints: Checkpoints,
    writer: MetricWriter,
    preempted: threading.Event,
) -> None:
    """Take `steps`, numbered from 1, with one item of `stream` for each."""
    config, last = method.config, steps.stop - 1
    count = config.train.validations
    validation_steps = {math.ceil(last * part / count) for part in range(1, count + 1)}

    def validate_and_keep(step: int) -> None:
        scores = validate(state.params)
        writer.write(step, scores)
        mean = (scores["validation_rouge1"] + scores["validation_rouge2"]) / 2
        checkpoints.save_if_best(step, state.params, mean)

    if steps.start == 1 and config.init:  # fine-tuning must beat the model it starts from
        validate_and_keep(0)
    interval, saved_at = _Interval(), time.monotonic()
    for step in steps:
        waiting_since = time.perf_counter()
        examples, batches = next(stream)
        interval.data_seconds += time.perf_counter() - waiting_since
        if step == steps.start:
            _warn_of_idle_devices(method.filled_rows(examples, batches), jax.device_count())
        dropout_seed = (config.seed * 0x9E3779B1 + step) % 2**32
        state, metrics = train_step(state, batches, len(examples), dropout_seed)
        interval.metrics.append(metrics)
        interval.tokens += sum(map(method.token_count, examples))
        writer.bar.update()
        # Several hosts can only stop together, which they agree on when they next log.
        stopping = preempted.is_set() and jax.process_count() == 1
        if step % config.runtime.log_every and step not in validation_steps and not stopping:
            continue

        summary = interval.summary()
        if not math.isfinite(summary["loss"] + summary["gradient_norm"]):
            raise InputError(
                f"the loss was not finite by step {step}; earlier checkpoints are intact. "
                "Start a new run with a lower train.learning_rate."
            )
        checkpoints.check()
        writer.write(step, summary)
        if step in validation_steps:
            validate_and_keep(step)
        wishes = np.array(
            [preempted.is_set(), time.monotonic() - saved_at >= config.runtime.save_seconds]
        )
        stopping, due = process_allgather(wishes).any(0)
        if stopping or due or step in validation_steps:
            checkpoints.save_latest(step, state.params, state.optimizer)
            saved_at = time.monotonic()
        if stopping:
            logger.warning("stopping on SIGTERM at step %d; the same command resumes", step)
            raise Preempted
        interval = _Interval()


def _warn_of_idle_devices(rows: int, devices: int) -> None:
    if rows < devices:
        logger.warning(
            "a step fills only %d rows, so some of the %d devices sit idle; raise train.batch_size",
            *(rows, devices),
        )
