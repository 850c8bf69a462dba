"""The training loop, which runs alike on one device or many."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import jax
import numpy as np
from etils import epath
from jax.experimental.multihost_utils import process_allgather

from extsum_jax.batching.batches import BatchLimits
from extsum_jax.corpora.splits import Splits
from extsum_jax.datasets.pipeline import step_examples, steps_per_epoch
from extsum_jax.datasets.prepared import Prepared
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.registry import code_digest
from extsum_jax.saved.checkpoints import Checkpoints
from extsum_jax.system.devices import data_mesh, own_devices
from extsum_jax.training.feed import WARM_UP_STEPS, Step, packed_ahead, training_limits
from extsum_jax.training.metrics import MetricWriter
from extsum_jax.training.optimization import start_optimizing, total_steps
from extsum_jax.training.preemption import preemption_notice
from extsum_jax.training.profiling import Trace, encoder_operations, utilization
from extsum_jax.training.start import Start, initial_params
from extsum_jax.training.step import TrainState, TrainStep, learning_schedule
from extsum_jax.training.validation import Validation
from extsum_jax.training.workdir import record_start

logger = logging.getLogger(__name__)


class DivergedError(InputError):
    """The loss is no longer finite."""


@dataclass
class _Interval:
    """The steps since the last log line. Their metrics stay on the device until it ends."""

    started: float = field(default_factory=time.perf_counter)
    metrics: list[dict[str, jax.Array]] = field(default_factory=list)
    tokens: int = 0
    operations: int = 0
    data_seconds: float = 0.0

    def summary(self) -> dict[str, float]:
        steps = jax.device_get(self.metrics)
        seconds = time.perf_counter() - self.started
        return {name: float(np.mean([step[name] for step in steps])) for name in steps[0]} | {
            "tokens_per_second": self.tokens / seconds,
            "step_seconds": seconds / len(steps),
            "data_wait_seconds": self.data_seconds / len(steps),
            **utilization(self.operations / seconds),
        }


def optimize(start: Start, prepared: Prepared, splits: Splits, run: epath.Path) -> None:
    """Bring the run from its start to its last step."""
    method, config, done = start.method, start.blueprint.config, start.step
    steps, size = total_steps(config, prepared.examples), config.train.batch_size
    steps_from = partial(step_examples, prepared, size, config.seed)
    # From the first steps even in a resumed run, whose batches are then what they would have been.
    first_steps = list(islice(steps_from(0), min(steps_per_epoch(prepared, size), WARM_UP_STEPS)))
    limits = training_limits(config.runtime.tokens_per_device, start.blueprint.architecture)
    limits = method.with_shapes_of(limits, first_steps)
    if not code_digest(config.method):  # a researcher's `batches` may read every host's rows
        limits = replace(limits, own_devices=own_devices(data_mesh()))
    sample = method.batches(first_steps[0][:1], BatchLimits())[0]
    train_step, state = start_optimizing(method, initial_params(start, method, sample), steps)
    still_ours = record_start(run, method, splits, prepared)  # so a bad start leaves no run behind
    if done >= steps:
        logger.info("%s has finished training", run)
        return
    logger.info(
        "%s documents, %s examples, %s steps; %s trainable parameters in %s on %d %s device(s)",
        *(f"{number:,}" for number in (prepared.documents, prepared.examples, steps)),
        f"{sum(array.size for array in jax.tree.leaves(state.trainable)):,}",
        *(method.dtype, jax.device_count(), jax.default_backend()),
    )
    validation = Validation(start.predictor, splits.validation)
    with (
        preemption_notice() as preempted,  # outermost, so that it lasts until a save is whole
        closing(Checkpoints(run, config.train.keep_best, still_ours)) as checkpoints,
        closing(packed_ahead(method, islice(steps_from(done), steps - done), limits)) as stream,
        closing(MetricWriter(run, done, steps)) as writer,
        closing(Trace(run, range(done + 1, steps + 1), config.runtime.profile)) as trace,
    ):
        if done:
            logger.info("resuming after step %d", done)
            state = state._replace(optimizer=checkpoints.restore_optimizer(done, state.optimizer))
        writer.write_config(done + 1, config)
        remaining = range(done + 1, steps + 1)
        _run_steps(
            method,
            train_step,
            state,
            stream,
            remaining,
            validation,
            checkpoints,
            writer,
            trace,
            preempted,
        )


def _run_steps(
    method: Method,
    train_step: TrainStep,
    state: TrainState,
    stream: Iterator[Step],
    steps: range,
    validate: Validation,
    checkpoints: Checkpoints,
    writer: MetricWriter,
    trace: Trace,
    preempted: threading.Event,
) -> None:
    """Take `steps`, numbered from 1, with one item of `stream` for each."""
    config, last = method.config, steps.stop - 1
    schedule = learning_schedule(config.train.learning_rate, last, config.train.warmup)
    count = config.train.validations
    validation_steps = {math.ceil(last * part / count) for part in range(1, count + 1)}

    def validate_and_keep(step: int) -> None:
        scores, samples = validate(state.params)
        writer.write(step, scores)
        writer.write_samples(step, samples)
        mean = (scores["validation_rouge1"] + scores["validation_rouge2"]) / 2
        checkpoints.save_if_best(step, state.params, mean)

    if steps.start == 1 and config.init:  # fine-tuning must beat the model it starts from
        validate_and_keep(0)
    interval, saved_at = _Interval(), time.monotonic()
    for step in steps:
        trace.before(step, state)
        waiting_since = time.perf_counter()
        examples, batches = next(stream)
        interval.data_seconds += time.perf_counter() - waiting_since
        if step == steps.start:
            _warn_of_idle_devices(method.filled_rows(examples, batches), jax.device_count())
        dropout_seed = (config.seed * 0x9E3779B1 + step) % 2**32
        state, metrics = train_step(state, batches, len(examples), dropout_seed)
        interval.metrics.append(metrics)
        interval.tokens += sum(map(method.token_count, examples))
        interval.operations += encoder_operations(method.blueprint, examples)
        trace.after(step, state)
        writer.bar.update()
        # Several hosts can only stop together, which they agree on when they next log.
        stopping = preempted.is_set() and jax.process_count() == 1
        if step % config.runtime.log_every and step not in validation_steps and not stopping:
            continue

        summary = interval.summary()
        if not math.isfinite(summary["loss"] + summary["gradient_norm"]):
            raise DivergedError(
                f"the loss was not finite by step {step}; earlier checkpoints are intact. "
                "Start a new run with a lower train.learning_rate."
            )
        checkpoints.check()
        writer.write(step, summary | {"learning_rate": float(schedule(step - 1))})
        if step in validation_steps:
            validate_and_keep(step)
        wishes = np.array(
            [preempted.is_set(), time.monotonic() - saved_at >= config.runtime.save_seconds]
        )
        stopping, due = process_allgather(wishes).any(0)
        if stopping or due or step in validation_steps:
            writer.upload()
            checkpoints.save_latest(step, state.params, state.optimizer)
            saved_at = time.monotonic()
        if stopping:
            logger.warning("stopping on a signal at step %d; the same command resumes", step)
            preempted.set()  # on the hosts that were not sent it, too
            return
        interval = _Interval()


def _warn_of_idle_devices(rows: int, devices: int) -> None:
    if rows < devices:
        logger.warning(
            "a step fills only %d rows, so some of the %d devices sit idle; raise train.batch_size",
            *(rows, devices),
        )
