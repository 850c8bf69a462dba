"""A trained network as a Summarizer."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax

from extsum_jax.config import flatten, require_choice
from extsum_jax.document import Document
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS
from extsum_jax.saved.models import SavedModel
from extsum_jax.selection.fitted_coverage import fitted_chooser
from extsum_jax.selection.prediction import Predict, Prediction
from extsum_jax.selection.strategies import STRATEGIES
from extsum_jax.summarizing.runner import Runner, prediction_layout, rounded_kernels
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.devices import data_mesh, replicate
from extsum_jax.system.programs import traced_once
from extsum_jax.system.storage import Tensors

logger = logging.getLogger(__name__)
# Runs that differ only in these settings predict with the same program.
_NOT_SHAPING = ("name", "seed", "init", "data.", "labels.", "train.", "selection.", "runtime.")


class Predictor:
    """In float32, scores do not depend on batching or on the hardware's rounding."""

    def __init__(self, blueprint: Blueprint, precision: str = "float32") -> None:
        self.config = blueprint.config
        require_choice("selection.strategy", self.config.selection.strategy, STRATEGIES)
        self.method = METHODS[self.config.method](blueprint, precision)
        shaping = {k: v for k, v in flatten(self.config).items() if not k.startswith(_NOT_SHAPING)}
        identity = repr([shaping, blueprint.architecture, precision])
        alone = jax.device_count() == 1  # a stored program would fix how rows are split
        self._run = Runner(traced_once(self.outputs, identity) if alone else self.outputs)

    def outputs(self, params: Any, batch: Any) -> Any:
        return self.method.network.apply({"params": params}, batch, None)

    def summarizer(self, params: Any, fitted_coverage: Tensors | None = None) -> Summarizer:
        """`params` must already be on the devices."""
        if self.method.dtype != "float32" and "encoder" in params:
            params = params | {"encoder": rounded_kernels(params["encoder"], self.method.dtype)}
        forward = partial(self._run, params)
        predict = partial(self.method.predict, forward=forward, layout=prediction_layout())
        covering: Predict | None = None
        if self.method.chooses_by_coverage:
            covering = predict
        elif fitted_coverage:
            covering = partial(_with_fitted_coverage, predict, fitted_coverage)
        settings = self.config.selection
        # Until coverage selection has been fitted, sentences can only be ranked.
        unfitted = settings.strategy == "coverage" and covering is None
        defaults = {
            "strategy": "rank" if unfitted else settings.strategy,
            "default_sentences": settings.sentences,
            "sentences_per_chunk": settings.sentences_per_chunk,
            "block_trigrams": settings.block_trigrams,
            "max_tokens": self.config.examples.get("max_tokens", 512),
        }
        name = self.config.name or self.config.method
        return Summarizer(name, predict, covering, self.method.blueprint.vocabulary, defaults)


def saved_summarizer(model: SavedModel, precision: str) -> Summarizer:
    # Both backends read the same weights, and this one needs no transformers.
    model.blueprint.config.encoder.backend = "packed"
    params = replicate(model.params, data_mesh())
    summarizer = Predictor(model.blueprint, precision).summarizer(params, model.fitted_coverage)
    if summarizer.defaults["strategy"] != model.blueprint.config.selection.strategy:
        logger.warning(
            "only a finished run's best checkpoint has coverage selection; this one ranks"
        )
    return replace(summarizer, run=model.run and str(model.run), origin=model.origin)


def _with_fitted_coverage(
    predict: Predict, tables: Tensors, documents: Sequence[Document]
) -> list[Prediction]:
    return [
        replace(prediction, choose=fitted_chooser(tables, document, prediction.scores))
        for document, prediction in zip(documents, predict(documents), strict=True)
    ]
