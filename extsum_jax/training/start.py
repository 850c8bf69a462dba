"""Where training starts from: a pretrained encoder, a trained model, or nothing."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
from ml_collections import ConfigDict

from extsum_jax.batching.batches import Batch
from extsum_jax.config import flatten, override
from extsum_jax.document import Document
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS
from extsum_jax.saved.checks import shape_mismatch
from extsum_jax.saved.models import load_model
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.system.devices import fastest_precision
from extsum_jax.system.storage import Tensors
from extsum_jax.training.data import cached_tables
from extsum_jax.training.step import Params

logger = logging.getLogger(__name__)
# These describe given weights, and so come with a model that a run starts from.
_FROM_ENCODER = ("encoder.name", "encoder.layers")
_FROM_HEAD = (
    "examples.context",
    "examples.word_vectors",
    "head.unigram_levels",
    "head.bigram_levels",
)


@dataclass(frozen=True)
class Start:
    blueprint: Blueprint
    source: str  # names the weights in messages
    weights: Callable[[], Params]  # read only when needed, since `prepare` has no use for them
    # A resumed run's last step, and the folder and size of the dataset that it was trained on.
    step: int = 0
    prepared: str = ""
    examples: int = 0

    @cached_property
    def method(self) -> Method:
        """The method in the precision of training."""
        precision = self.blueprint.config.runtime.precision
        dtype = fastest_precision() if precision == "auto" else precision
        return METHODS[self.blueprint.config.method](self.blueprint, dtype)

    @cached_property
    def predictor(self) -> Predictor:
        """What validates and tests it, in float32."""
        return Predictor(self.blueprint)


def starting_point(
    config: ConfigDict,
    documents: Iterable[Document],
    fit_tables: Callable[[ConfigDict, Any], Tensors] = cached_tables,
) -> Start:
    """The start of a new run on these training documents."""
    source = config.init or config.init_encoder
    if source:
        model = load_model(source)
        shape, vocabulary = model.blueprint.architecture, model.blueprint.vocabulary
        theirs = inherited_settings(config, model.blueprint.config)
        if any(config[key] != theirs[key] for key in theirs):
            logger.warning("these settings are those of %s, not the config's: %s", source, theirs)
            override(config, theirs)
        method = METHODS[config.method]
        if config.init and issubclass(method, METHODS[model.blueprint.config.method]):
            tables = method.inherit_tables(config, model.blueprint.tables, documents)
            blueprint = Blueprint(config, shape, vocabulary, tables)
            return Start(blueprint, source, lambda: model.params)
        if "encoder" not in model.params:
            raise InputError(f"{source} has no encoder for a {config.method} model to start from")
        blueprint = Blueprint(config, shape, vocabulary, fit_tables(config, documents))
        return Start(blueprint, source, lambda: {"encoder": model.params["encoder"]})
    if not config.encoder.name:
        return Start(Blueprint(config, tables=fit_tables(config, documents)), "", dict)
    pretrained = Pretrained(config.encoder.name, config.encoder.layers)
    tables = fit_tables(config, documents)
    blueprint = Blueprint(config, pretrained.architecture, pretrained.vocabulary(), tables)
    return Start(blueprint, config.encoder.name, lambda: {"encoder": pretrained.params()})


def inherited_settings(config: ConfigDict, source: ConfigDict) -> dict[str, Any]:
    """The settings that a run takes from the model it starts from, whatever its config says."""
    own, theirs = flatten(config), flatten(source)
    keys = _FROM_ENCODER + (_FROM_HEAD if config.init else ())
    return {key: theirs[key] for key in keys if key in own and key in theirs}


def parameter_shapes(method: Method, batch: Batch) -> Params:
    return jax.eval_shape(lambda: _random_params(method, batch))


def initial_params(start: Start, method: Method, batch: Batch) -> Params:
    """The start's weights, and random ones for the parts it lacks."""
    given = checked_weights(start, parameter_shapes(method, batch))

    def missing_parts() -> Params:
        params = _random_params(method, batch)
        return {part: params[part] for part in params if part not in given}

    return given | jax.device_get(jax.jit(missing_parts)())


def checked_weights(start: Start, shapes: Params) -> Params:
    """Read the start's weights, and compare them tensor by tensor with what the network needs."""
    given = start.weights()
    if problem := shape_mismatch(given, {part: shapes.get(part, {}) for part in given}):
        raise InputError(
            f"{start.source} does not fit this config: {problem}. "
            "To take only a model's encoder, set config.init_encoder."
        )
    return given


def _random_params(method: Method, batch: Batch) -> Any:
    return method.network.init(jax.random.key(method.config.seed), batch, None)["params"]
