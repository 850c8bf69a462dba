"""A trained network as a Summarizer."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import jax

from extsum_jax.config import flatten, require_choice
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS, code_digest
from extsum_jax.saved.models import SavedModel
from extsum_jax.selection.strategies import STRATEGIES, Selector
from extsum_jax.summarizing.runner import Runner, prediction_limits, rounded_kernels
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.devices import data_mesh, replicate
from extsum_jax.system.programs import traced_once
from extsum_jax.system.storage import Tensors

logger = logging.getLogger(__name__)
# Runs of our own methods that differ only in these settings predict with the same program.
_NOT_SHAPING = ("name", "seed", "init", "data.", "labels.", "train.", "selection.", "runtime.")


class Predictor:
    """Runs a method's network, whichever parameters it is given.

    In float32, scores do not depend on batching or on the hardware's rounding.
    """

    def __init__(self, blueprint: Blueprint, precision: str = "float32") -> None:
        self.config = blueprint.config
        require_choice("selection.strategy", self.config.selection.strategy, STRATEGIES)
        self.method = METHODS[self.config.method](blueprint, precision)
        shaping = {k: v for k, v in flatten(self.config).items() if not k.startswith(_NOT_SHAPING)}
        stored = traced_once(self.outputs, repr([shaping, blueprint.architecture, precision]))
        # A stored program would fix how rows are split, and others' networks may use any setting.
        is_storable = jax.device_count() == 1 and not code_digest(self.config.method)
        self._run = Runner(stored if is_storable else self.outputs)

    def outputs(self, params: Any, batch: Any) -> Any:
        return self.method.network.apply({"params": params}, batch, None)

    def summarizer(self, params: Any, fitted_coverage: Tensors | None = None) -> Summarizer:
        """`params` must already be on the devices."""
        if self.method.dtype != "float32" and "encoder" in params:
            params = params | {"encoder": rounded_kernels(params["encoder"], self.method.dtype)}
        forward = partial(self._run, params)
        predict = partial(self.method.predict, forward=forward, limits=prediction_limits())
        settings, coverage = self.config.selection, self.method.coverage(fitted_coverage or {})
        selector = Selector(
            coverage,
            "rank" if settings.strategy == "coverage" and not coverage else settings.strategy,
            settings.sentences,
            settings.sentences_per_chunk,
            settings.block_trigrams,
            self.config.examples.get("max_tokens", 512),
        )
        name = self.config.name or self.config.method
        return Summarizer(name, predict, selector, self.method.blueprint.vocabulary)


def saved_summarizer(model: SavedModel, precision: str) -> Summarizer:
    # Both backends read the same weights, and this one needs no transformers.
    model.blueprint.config.encoder.backend = "packed"
    params = replicate(model.params, data_mesh())
    summarizer = Predictor(model.blueprint, precision).summarizer(params, model.fitted_coverage)
    if summarizer.selector.strategy != model.blueprint.config.selection.strategy:
        logger.warning(
            "only a finished run's best checkpoint has coverage selection; this one ranks"
        )
    return replace(summarizer, run=model.run and str(model.run), origin=model.origin)
