"""A config and the changes asked of it become one checked set of settings."""

import copy
from collections.abc import Mapping
from typing import Any, TypeAlias

from ml_collections import ConfigDict

from extsum_jax.config import (
    CORPUS_KEYS,
    PRECISIONS,
    base_config,
    check_ranges,
    flatten,
    load_config,
    override,
    require_choice,
)
from extsum_jax.errors import InputError
from extsum_jax.methods.registry import new_config, use_method
from extsum_jax.saved.files import MANIFEST, ModelFolder
from extsum_jax.saved.models import load_model
from extsum_jax.selection.strategies import STRATEGIES
from extsum_jax.system.storage import Location, absolute
from extsum_jax.training.step import OPTIMIZERS

# A config, its name or its file. None stands for that of `init`, or else of the workdir's run.
ConfigLike: TypeAlias = ConfigDict | Location | None
_NOT_INHERITED = ("data.", "runtime.", "init_encoder", "encoder.backend")


def resolve(
    config: ConfigLike, overrides: Mapping[str, Any] | None, workdir: Location | None = None
) -> ConfigDict:
    changes = dict(overrides or {})
    if "method" in changes:  # first, since `init` may have been trained with it
        use_method(changes["method"])
    if config is None and "init" not in changes:
        settings = _of_run(workdir)
    else:
        settings = _inherited(changes["init"]) if config is None else _own_copy(config)
        if "data.train" in changes:  # which is not to be validated or tested on the config's corpus
            changes = dict.fromkeys(CORPUS_KEYS, ()) | changes
    settings = _with_method(settings, changes.pop("method", settings.method))
    override(settings, changes)
    # The run is evaluated later, from any directory.
    override(settings, {key: list(map(_anchored, settings[key])) for key in CORPUS_KEYS})
    check_ranges(settings)
    require_choice("selection.strategy", settings.selection.strategy, STRATEGIES)
    require_choice("train.optimizer", settings.train.optimizer, OPTIMIZERS)
    require_choice("runtime.precision", settings.runtime.precision, ("auto", *PRECISIONS))
    require_choice("runtime.platform", settings.runtime.platform or "cpu", ("cpu", "gpu", "tpu"))
    return settings


def _own_copy(config: ConfigDict | Location) -> ConfigDict:
    return copy.deepcopy(config) if isinstance(config, ConfigDict) else load_config(config)


def _of_run(workdir: Location | None) -> ConfigDict:
    if workdir is not None and (absolute(workdir) / MANIFEST).exists():
        return ModelFolder(absolute(workdir)).config()
    problem = "" if workdir is None else f"{workdir} holds no run to resume; "
    raise InputError(f"{problem}give --config (`extsum configs` lists them) or --init")


def _with_method(settings: ConfigDict, method: str) -> ConfigDict:
    """A researcher's own method adds its keys to the config that names it."""
    if ":" not in method:
        if use_method(method) != settings.method:
            raise InputError(f"a config's method cannot become {method}; start from one of its own")
        return settings
    own, given = new_config(method), flatten(settings)
    override(own, {key: given[key] for key in given if not key.startswith("method")})
    return own


def _inherited(model: Location) -> ConfigDict:
    """A model's own settings, less its corpus and its hardware."""
    settings, defaults = load_model(model).blueprint.config, flatten(base_config())
    override(settings, {key: defaults[key] for key in defaults if key.startswith(_NOT_INHERITED)})
    settings.encoder.attention = "plain"
    settings.name += " fine-tuned"
    return settings


def _anchored(spec: str) -> str:
    return spec if spec.startswith(("tfds:", "~")) else str(absolute(spec))
