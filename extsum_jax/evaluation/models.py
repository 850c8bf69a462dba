"""The models that `evaluate` is given, loaded and named."""

import os
from collections.abc import Sequence
from dataclasses import replace

from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.summarizing.load import load
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.storage import Location

Model = Location | Summarizer


def load_models(models: Sequence[Model], precision: str, all_checkpoints: bool) -> list[Summarizer]:
    loaded = [_loaded(model, len(models) > 1, precision) for model in models]
    if not all_checkpoints:
        return loaded
    if not any(model.run for model in loaded):
        raise InputError("--all-checkpoints needs a run's workdir as a --model")
    return [each for model in loaded for each in _with_other_checkpoints(model, precision)]


def _loaded(model: Model, is_one_of_several: bool, precision: str) -> Summarizer:
    """Several models go by the names they were given, since two runs may share a config's."""
    if isinstance(model, Summarizer):
        return model
    summarizer = load(model, precision)
    if is_one_of_several:
        return replace(summarizer, name=os.fspath(model))
    return replace(summarizer, name=summarizer.origin.get("name", summarizer.name))


def _with_other_checkpoints(model: Summarizer, precision: str) -> list[Summarizer]:
    """The run's best checkpoint comes first, so that the others' differences are from it."""
    if not model.run:
        return [model]
    from extsum_jax.saved.runs import all_checkpoints, find_checkpoint

    run = epath.Path(model.run)
    if "step" in model.origin:
        raise InputError(f"--all-checkpoints takes a whole run, not one checkpoint; give {run}")
    best = find_checkpoint(run, run).name
    others = [
        replace(load(checkpoint, precision), name=f"{model.name} at step {checkpoint.name}")
        for checkpoint in all_checkpoints(run)
        if checkpoint.name != best
    ]
    return [replace(model, name=f"{model.name} at step {best} (best)"), *others]
