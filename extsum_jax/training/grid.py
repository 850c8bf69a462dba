"""A sweep's runs: one for each combination of the varied values, all checked before any trains."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from etils import epath
from ml_collections import ConfigDict

from extsum_jax.config import flatten
from extsum_jax.corpora.configured import config_splits
from extsum_jax.corpora.splits import Splits
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.registry import METHODS
from extsum_jax.system.storage import Location, absolute
from extsum_jax.training.settings import ConfigLike, resolve
from extsum_jax.training.start import inherited_settings
from extsum_jax.training.workdir import checked_workdir

_LONGEST_NAME = 120


@dataclass(frozen=True)
class Trial:
    values: dict[str, Any]  # of the varied keys
    config: ConfigDict
    splits: Splits
    run: epath.Path


def plan_trials(
    config: ConfigLike,
    workdir: Location,
    vary: Mapping[str, Sequence[Any]],
    overrides: Mapping[str, Any],
) -> list[Trial]:
    """In an order, and with folders, that do not depend on the order of `vary` or its values."""
    if not (isinstance(vary, Mapping) and vary and all(map(_is_list, vary.values()))):
        raise InputError("a sweep needs keys to vary, each with a list of values")
    named = {}
    for combination in product(*vary.values()):
        given = dict(zip(vary, combination, strict=True))
        settings = resolve(config, {**overrides, **given})
        _require_effect(settings, vary)
        values = {key: _shown(given[key], settings[key]) for key in sorted(vary)}
        named[_folder_name(values)] = values, settings
    splits: dict[str, Splits] = {}
    trials = []
    for name, (values, settings) in sorted(named.items()):
        run = checked_workdir(absolute(workdir) / name, settings)
        if (data := repr(flatten(settings.data))) not in splits:
            splits[data] = config_splits(settings)
        trials.append(Trial(values, settings, splits[data], run))
    scored = [[(d.source, d.references) for d in each.validation] for each in splits.values()]
    if any(documents != scored[0] for documents in scored):
        raise InputError(
            "these runs would be validated on different documents, so they cannot be ranked. "
            "Give --validation, and vary nothing that changes that split."
        )
    return trials


def _is_list(values: Any) -> bool:
    return isinstance(values, Collection) and not isinstance(values, str) and len(values) > 0


def _require_effect(config: ConfigDict, vary: Mapping[str, Any]) -> None:
    """Refuse a key whose values validation could not tell apart."""
    inherited = inherited_settings(config, config).keys() & vary.keys()
    if inherited and (config.init or config.init_encoder):
        raise InputError(f"{min(inherited)} cannot be varied: it comes with the starting model")
    is_fitted = METHODS[config.method].coverage is Method.coverage
    if "selection.strategy" in vary and config.selection.strategy == "coverage" and is_fitted:
        raise InputError(
            f"{config.method}'s coverage selection is fitted to the validation split, so that "
            "split cannot rank it. Train once, and use `extsum evaluate --strategy`."
        )


def _shown(given: Any, resolved: Any) -> Any:
    """Numbers as resolved, so that 1e-3 is 0.001. Paths as given, which no machine changes."""
    parts = resolved if isinstance(resolved, tuple) else (resolved,)
    return str(given) if any(isinstance(part, str) for part in parts) else resolved


def _folder_name(values: Mapping[str, Any]) -> str:
    name = ",".join(f"{key}={value}" for key, value in values.items())
    safe = re.sub(r"[^\w.,=+-]+", "_", name, flags=re.ASCII)[:_LONGEST_NAME]
    return (
        name if safe == name else f"{safe}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
    )
