"""A whole experiment: prepare, train or resume, fit the selection, and test."""

import logging
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
from etils import epath
from jax.experimental.multihost_utils import sync_global_devices
from ml_collections import ConfigDict

from extsum_jax.batching.layout import Layout
from extsum_jax.corpora.configured import config_splits, data_fingerprint
from extsum_jax.corpora.splits import Splits
from extsum_jax.datasets.pipeline import step_examples, steps_per_epoch
from extsum_jax.errors import InputError
from extsum_jax.evaluation.comparison import TestSet, compare
from extsum_jax.evaluation.plots import plot_losses
from extsum_jax.evaluation.results import Evaluation
from extsum_jax.methods.base import Method
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS
from extsum_jax.saved import models as disk
from extsum_jax.saved.checkpoints import Checkpoints
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.fitted_coverage import fit_coverage
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.system.devices import (
    data_mesh,
    fastest_precision,
    replicate,
    require_platform,
    reuse_freed_memory,
)
from extsum_jax.system.programs import use_compilation_cache
from extsum_jax.system.storage import Location, write_tensors
from extsum_jax.training.data import prepare_shard, prepare_together, prepared_folder
from extsum_jax.training.feed import WARM_UP_STEPS, packed_ahead, training_layout
from extsum_jax.training.loop import run_steps
from extsum_jax.training.metrics import MetricWriter
from extsum_jax.training.optimization import start_optimizing, trainable_and_frozen
from extsum_jax.training.preemption import preemption_notice
from extsum_jax.training.settings import ConfigLike, resolve
from extsum_jax.training.start import initial_params, parameter_shapes, starting_point
from extsum_jax.training.step import TrainState
from extsum_jax.training.validation import Validation
from extsum_jax.training.workdir import exclusive, existing_run, record_start

logger = logging.getLogger(__name__)


def prepare(
    config: ConfigLike, overrides: Mapping[str, Any] | None = None, shard: tuple[int, int] = (0, 1)
) -> str | None:
    """Write shard (index, count) of the dataset. Returns its folder once all shards are there."""
    config = resolve(config, overrides)
    if not 0 <= shard[0] < shard[1]:
        raise InputError(f"shard {shard[0]}/{shard[1]} does not exist; they run from 0/N to N-1/N")
    documents = config_splits(config).train
    method = _method(starting_point(config, documents).blueprint)
    prepared = prepare_shard(method, documents, prepared_folder(method, documents), *shard)
    return str(prepared.folder) if prepared else None


def train(
    config: ConfigLike, workdir: Location, overrides: Mapping[str, Any] | None = None
) -> Evaluation:
    """Train, or resume the run in `workdir`, and return the best checkpoint's test scores."""
    reuse_freed_memory()
    settings = resolve(config, overrides)
    require_platform(settings.runtime.platform)
    use_compilation_cache()
    splits = config_splits(settings)
    with exclusive(workdir) as run:
        predictor = _fit(settings, splits, run)
        sync_global_devices("trained")
        best = disk.load_model(run)
        params, fitted = replicate(best.params, data_mesh()), best.fitted_coverage
        if not (fitted or predictor.method.chooses_by_coverage):
            jobs = ((document, Budget()) for document in splits.validation)
            scores = [scored.scores for _, scored in predictor.summarizer(params).select(jobs)]
            fitted = fit_coverage(splits.validation, scores)
        test = TestSet.named(settings.data.test or settings.data.train, splits.test)
        summarizer = replace(predictor.summarizer(params, fitted), origin=best.origin)
        evaluation = compare([summarizer], test)
        if jax.process_index() == 0:
            write_tensors(run / disk.FITTED_COVERAGE, fitted)
            plot_losses([run], run / "loss.png")
            evaluation.save_in_run(run)
    return evaluation


def _fit(config: ConfigDict, splits: Splits, run: epath.Path) -> Predictor:
    """Bring the run to its last step."""
    data = data_fingerprint(splits)
    begun = existing_run(run, config, data)
    earlier = disk.read_manifest(run) if begun else {}
    sync_global_devices("checked")
    if begun:
        blueprint = begun
    else:
        start = starting_point(config, splits.train)
        blueprint = start.blueprint
    method, predictor = _method(blueprint), Predictor(blueprint)
    prepared = prepare_together(method, splits.train, run, earlier.get("prepared"))
    if not prepared.examples:
        raise InputError(f"{', '.join(config.data.train)}: no text to train on")
    if begun and prepared.examples != earlier["examples"]:
        raise InputError(
            f"this run's prepared data ({earlier['prepared']}) is gone, and this version of "
            "extsum-jax prepares it differently. Pass the run as --init, with a new --workdir."
        )
    settings = config.train
    epoch = steps_per_epoch(prepared, settings.batch_size)
    steps = settings.epochs * epoch
    steps = min(steps, settings.max_steps or steps)
    steps_from = partial(step_examples, prepared, settings.batch_size, config.seed)
    first_steps = list(islice(steps_from(0), min(epoch, WARM_UP_STEPS)))
    sample = method.batches(first_steps[0][:1], Layout())[0]
    layout = training_layout(config.runtime.tokens_per_device, blueprint.architecture)
    # From the first steps even in a resumed run, whose batches are then what they would have been.
    layout = method.settled(layout, first_steps)
    if not begun:  # before anything is written, so that a bad start leaves no run behind
        params = initial_params(start, method, sample)
    still_ours = record_start(run, method)
    if jax.process_index() == 0:
        facts = {"data": data, "prepared": str(prepared.folder), "examples": prepared.examples}
        disk.write_blueprint(run, blueprint, **facts)

    with closing(Checkpoints(run, still_ours)) as checkpoints:
        done = checkpoints.step
        if done >= steps:
            logger.info("%s has finished training", run)
            return predictor
        if done:
            logger.info("resuming after step %d", done)
            shapes = parameter_shapes(method, sample)
            params = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)
        elif begun:
            params = initial_params(starting_point(config, splits.train), method, sample)
        train_step, state = start_optimizing(method, params, steps)
        del params
        if done:
            restored, optimizer_state = checkpoints.restore(state.params, state.optimizer)
            state = TrainState(*trainable_and_frozen(config, restored), optimizer_state)
        logger.info(
            "%s documents, %s examples, %s steps; %s trainable parameters in %s on %d %s device(s)",
            *(f"{number:,}" for number in (prepared.documents, prepared.examples, steps)),
            f"{sum(array.size for array in jax.tree.leaves(state.trainable)):,}",
            *(method.dtype, jax.device_count(), jax.default_backend()),
        )
        validation, remaining = Validation(predictor, splits.validation), range(done + 1, steps + 1)
        with (
            closing(packed_ahead(method, islice(steps_from(done), steps - done), layout)) as stream,
            closing(MetricWriter(run, done, steps)) as writer,
            preemption_notice() as preempted,
        ):
            run_steps(
                method,
                train_step,
                state,
                stream,
                remaining,
                validation,
                checkpoints,
                writer,
                preempted,
            )
    return predictor


def _method(blueprint: Blueprint) -> Method:
    precision = blueprint.config.runtime.precision
    dtype = fastest_precision() if precision == "auto" else precision
    return METHODS[blueprint.config.method](blueprint, dtype)
