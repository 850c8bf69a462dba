"""Names that tell experiments apart by what differs between them."""

import re
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from etils import epath

from extsum_jax.config import CORPUS_KEYS, is_incidental
from extsum_jax.evaluation.results import EVALUATIONS
from extsum_jax.system.terminal import printable

Key = TypeVar("Key", bound=Hashable)
_AT_STEP = re.compile(r" at step \d+$")


class Experiment(NamedTuple):
    name: str
    config: Mapping[str, Any]  # flat, and empty if it is not known
    folder: epath.Path
    label: str = ""  # its name in that folder's results


def distinct_names(experiments: Mapping[Key, Experiment]) -> dict[Key, str]:
    """Those that share a name get the settings that differ, or else corpora, or else folders."""
    details: dict[Key, tuple[str, ...]] = dict.fromkeys(experiments, ())
    for describe in (_settings, _corpora, _runs, _folders, _labels):
        alike: dict[tuple[str, ...], list[Key]] = {}
        for key, experiment in experiments.items():
            # A checkpoint is named by its run's settings, even if no other run has that step.
            name = _AT_STEP.sub("", experiment.name) if describe is _settings else experiment.name
            alike.setdefault((name, *details[key]), []).append(key)
        for keys in alike.values():
            found = describe([experiments[key] for key in keys])
            if len(set(found)) > 1:
                details |= {key: details[key] + more for key, more in zip(keys, found, strict=True)}
    return {
        key: printable(each.name + (f" ({', '.join(details[key])})" if details[key] else ""))
        for key, each in experiments.items()
    }


def home_of(folder: epath.Path) -> epath.Path:
    """The run that an evaluation was saved in, or else its own folder."""
    return folder.parent.parent if folder.parent.name == EVALUATIONS else folder


def _settings(alike: Sequence[Experiment]) -> list[tuple[str, ...]]:
    keys = {key for each in alike for key in each.config if not is_incidental(key)}
    return _differing(alike, sorted(keys - {"seed"}))


def _corpora(alike: Sequence[Experiment]) -> list[tuple[str, ...]]:
    """Only where each has a single path: an export has none, and a list is too long for a name."""
    keys = [k for k in CORPUS_KEYS if all(len(each.config.get(k) or ()) == 1 for each in alike)]
    return _differing(alike, keys)


def _runs(alike: Sequence[Experiment]) -> list[tuple[str, ...]]:
    return [(name,) for name in _shortened([str(home_of(each.folder)) for each in alike])]


def _folders(alike: Sequence[Experiment]) -> list[tuple[str, ...]]:
    return [(name,) for name in _shortened([str(each.folder) for each in alike])]


def _labels(alike: Sequence[Experiment]) -> list[tuple[str, ...]]:
    return [(each.label or each.name,) for each in alike]


def _differing(alike: Sequence[Experiment], keys: Sequence[str]) -> list[tuple[str, ...]]:
    """A key that only some have belongs to another method or release, and tells nothing more."""
    found: list[tuple[str, ...]] = [()] * len(alike)
    for key in keys:
        values = {i: _shown(each.config[key]) for i, each in enumerate(alike) if key in each.config}
        if len(set(values.values())) > 1:
            for index, value in zip(values, _shortened(list(values.values())), strict=True):
                found[index] += (f"{key}={value or 'none'}",)
    return found


def _shown(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _shortened(paths: list[str]) -> list[str]:
    """As few of their last parts as tell them apart."""
    tails = (["/".join(path.split("/")[-kept:]) for path in paths] for kept in count(1))
    return next(each for each in tails if len(set(each)) == len(set(paths)))
