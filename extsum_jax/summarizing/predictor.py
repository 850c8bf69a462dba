"""A trained network as a Summarizer."""

import logging
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np

from extsum_jax.batching.batches import Batch
from extsum_jax.config import flatten, require_choice
from extsum_jax.document import Document
from extsum_jax.methods.base import Forward
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS, code_digest
from extsum_jax.saved.models import SavedModel
from extsum_jax.selection.prediction import Prediction
from extsum_jax.selection.strategies import STRATEGIES, Selector
from extsum_jax.summarizing.runner import Runner, prediction_limits, rounded_kernels
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.devices import data_mesh, replicate
from extsum_jax.system.programs import traced_once
from extsum_jax.system.storage import Tensors

logger = logging.getLogger(__name__)
# Runs of our own methods that differ only in these settings predict with the same program.
_NOT_SHAPING = ("name", "seed", "init", "data.", "labels.", "train.", "selection.", "runtime.")
_WARM_SENTENCE = " ".join(["word"] * 20)
_WARM_SENTENCES = np.unique(np.geomspace(1, 3000, 36).astype(int))  # up to 60,000 words


class Predictor:
    """Runs a method's network, whichever parameters it is given.

    In float32, scores do not depend on batching or on the hardware's rounding.
    """

    def __init__(self, blueprint: Blueprint, precision: str = "float32") -> None:
        self.config = blueprint.config
        require_choice("selection.strategy", self.config.selection.strategy, STRATEGIES)
        self.method = METHODS[self.config.method](blueprint, precision)

    @cached_property
    def run(self) -> Runner:
        shaping = {k: v for k, v in flatten(self.config).items() if not k.startswith(_NOT_SHAPING)}
        identity = repr([shaping, self.method.blueprint.architecture, self.method.dtype])
        # A stored program would fix how rows are split, and others' networks may use any setting.
        is_storable = jax.device_count() == 1 and not code_digest(self.config.method)
        # Nor can one hold the call to cuDNN that `auto` may make.
        is_storable &= self.config.encoder.attention != "auto" or jax.default_backend() != "gpu"
        return Runner(traced_once(self.outputs, identity) if is_storable else self.outputs)

    def outputs(self, params: Any, batch: Any) -> Any:
        return self.method.network.apply({"params": params}, batch, None)

    def summarizer(self, params: Any, fitted_coverage: Tensors | None = None) -> Summarizer:
        """`params` are NumPy arrays, or are on the devices already."""
        predict = _WithParams(self, params)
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
        vocabulary = self.method.blueprint.vocabulary
        return Summarizer(
            name,
            predict,
            selector,
            vocabulary,
            warm=predict.warm,
            takes_queries=self.method.takes_queries,
        )


class _WithParams:
    """JAX starts only at the first prediction, so until then the process may still fork."""

    def __init__(self, predictor: Predictor, params: Any) -> None:
        self._predictor, self._params = predictor, params

    def __call__(self, documents: Sequence[Document]) -> list[Prediction]:
        return self._predictor.method.predict(documents, self._forward, prediction_limits())

    def warm(self) -> None:
        """Predicts for ever longer made-up documents, but runs the network only on new shapes."""
        outputs: dict[str, Any] = {}

        def once_per_shape(batches: Iterable[Batch]) -> Iterator[Any]:
            for batch in batches:
                if (shapes := repr(jax.tree.map(np.shape, batch))) not in outputs:
                    (outputs[shapes],) = self._forward([batch])
                yield outputs[shapes]

        for count in _WARM_SENTENCES:
            document = Document.from_sentences("warm-up", [_WARM_SENTENCE] * count)
            self._predictor.method.predict([document], once_per_shape, prediction_limits())

    @cached_property
    def _forward(self) -> Forward:
        params, dtype = self._params, self._predictor.method.dtype
        if isinstance(jax.tree.leaves(params)[0], np.ndarray):
            params = replicate(params, data_mesh())
        if dtype != "float32" and "encoder" in params:
            params = params | {"encoder": rounded_kernels(params["encoder"], dtype)}
        self._params = params  # frees the host's copy
        return partial(self._predictor.run, params)


def saved_summarizer(model: SavedModel, precision: str) -> Summarizer:
    # Both backends read the same weights, and this one needs no transformers.
    model.blueprint.config.encoder.backend = "packed"
    predictor = Predictor(model.blueprint, precision)
    summarizer = predictor.summarizer(model.params, model.fitted_coverage)
    if summarizer.selector.strategy != model.blueprint.config.selection.strategy:
        logger.warning(
            "only a finished run's best checkpoint has coverage selection; this one ranks"
        )
    return replace(summarizer, run=model.run and str(model.run), origin=model.origin)


def checksum(model: SavedModel) -> int:
    """Of the settings and the head, which changes whenever a much larger encoder does."""
    value = zlib.crc32(repr(flatten(model.blueprint.config)).encode())
    for array in jax.tree.leaves([model.params.get("head"), model.fitted_coverage]):
        value = zlib.crc32(np.asarray(array).tobytes(), value)
    return value
