"""A dry run: the checks that `train` makes before its first step, and what it would then do."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from extsum_jax.batching.batches import BatchLimits
from extsum_jax.corpora.configured import config_splits
from extsum_jax.corpora.splits import TrainingSplit
from extsum_jax.document import Document, in_groups
from extsum_jax.errors import InputError
from extsum_jax.methods.registry import METHODS
from extsum_jax.system.devices import require_platform
from extsum_jax.system.storage import Location, open_for_writing
from extsum_jax.training.data import prepared_root
from extsum_jax.training.optimization import total_steps, trainable_and_frozen
from extsum_jax.training.settings import ConfigLike, resolve
from extsum_jax.training.start import checked_weights, parameter_shapes, starting_point
from extsum_jax.training.validation import warn_if_few
from extsum_jax.training.workdir import checked_workdir, resuming_point

_ALWAYS_SAMPLED = 100  # later documents ever more rarely: about 850 of 200,000 in all


@dataclass(frozen=True)
class Plan:
    """What `train` would do. Printing it gives one line for each part."""

    workdir: str
    steps_done: int
    documents: tuple[int, int, int]  # training, validation and test
    sampled: int  # the training documents that `examples` and `steps` were worked out from
    examples: int
    steps: int
    parameters: int
    trainable_parameters: int
    devices: str

    def __str__(self) -> str:
        exact = self.sampled == self.documents[0]
        basis = "" if exact else f" (estimated from {self.sampled:,} documents)"
        state = f"resumes after step {self.steps_done:,}" if self.steps_done else "a new run"
        lines = {
            "workdir": f"{self.workdir} ({state})",
            "documents": "{:,} training, {:,} validation, {:,} test".format(*self.documents),
            "steps": f"{self.steps:,}, with {self.examples:,} examples in an epoch{basis}",
            "parameters": f"{self.parameters:,}, of which {self.trainable_parameters:,} trainable",
            "devices": self.devices,
        }
        return "\n".join(f"{name:<12}{value}" for name, value in lines.items())


def dry_run(
    config: ConfigLike, workdir: Location, overrides: Mapping[str, Any] | None = None
) -> Plan:
    """Check the config, corpora, weights and workdir as `train` would, and write nothing."""
    settings = resolve(config, overrides, workdir)
    require_platform(settings.runtime.platform)
    run = checked_workdir(workdir, settings)
    if not (root := prepared_root(settings)).exists():  # one that exists may be full, and read-only
        open_for_writing(root)
    splits = config_splits(settings)
    warn_if_few(settings, splits.validation)
    resumed = resuming_point(run, settings, splits)
    count, sample, stands_for = _count_and_sample(splits.train)
    start = resumed or starting_point(settings, sample, METHODS[settings.method].fit_tables)

    method, sizes, example = start.method, [], None
    for group in in_groups(sample, lambda document: document):
        for examples in method.training_examples(group):
            sizes.append(len(examples))
            example = examples[0] if examples else example
    if example is None:
        raise InputError(f"{', '.join(settings.data.train)}: no text to train on")
    epoch = start.examples or round(count * np.average(sizes, weights=stands_for))
    shapes = parameter_shapes(method, method.batches([example], BatchLimits())[0])
    checked_weights(start, shapes)
    return Plan(
        workdir=str(run),
        steps_done=start.step,
        documents=(count, len(splits.validation), len(splits.test)),
        sampled=count if start.examples else len(sample),
        examples=epoch,
        steps=total_steps(settings, epoch),
        parameters=_size(shapes),
        trainable_parameters=_size(trainable_and_frozen(settings, shapes)[0]),
        devices=f"{jax.device_count()} {jax.default_backend()} on this machine, in {method.dtype}",
    )


def _count_and_sample(documents: TrainingSplit) -> tuple[int, list[Document], list[float]]:
    """In one pass: the number of documents, a sample, and how many each of those stands for."""
    chance, count = random.Random(0), 0

    def stands_for(place: int) -> float:
        return max(1, (place + 1) / _ALWAYS_SAMPLED)

    def wanted(place: int) -> bool:
        nonlocal count
        count = place + 1
        return chance.random() * stands_for(place) < 1

    sample = dict(documents.numbered(wanted))
    return count, list(sample.values()), list(map(stands_for, sample))


def _size(params: Any) -> int:
    return sum(math.prod(array.shape) for array in jax.tree.leaves(params))
