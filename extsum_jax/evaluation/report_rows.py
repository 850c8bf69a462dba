"""Stored evaluations become a report's rows, whatever order they were found in."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from etils import epath

from extsum_jax.evaluation.naming import Experiment, distinct_names, home_of
from extsum_jax.evaluation.results import Setting
from extsum_jax.evaluation.stored import StoredRow

_BASELINES = ("kmeans", "lexrank", "bm25", "lead", "random", "oracle")  # last, and in this order
_Key = tuple[str, str, str]  # a name, an experiment, and a place if those two are not enough


class Cell(NamedTuple):
    """A score over seeds."""

    mean: float
    deviation: float | None  # if there are several seeds
    interval: tuple[float, float] | None  # over the documents; the mean of each seed's bounds


class Row(NamedTuple):
    runs: int
    cells: dict[str, Cell]


class Collected(NamedTuple):
    tables: dict[Setting, dict[str, Row]]
    run_names: dict[epath.Path, str]
    rematched: set[Setting]  # where a baseline was run at several lengths


def collect(stored: Sequence[StoredRow], runs: Mapping[epath.Path, Mapping[str, Any]]) -> Collected:
    """`runs` has each workdir's origin. Those that differ only in seed share a row and a name."""
    versions: dict[tuple[_Key, str, Setting], list[StoredRow]] = {}
    ambiguous = _ambiguous(stored)

    def key_of(origin: Mapping[str, Any], home: epath.Path) -> _Key:
        identity = origin["name"], origin["experiment"]
        return *identity, str(home) if identity in ambiguous else ""

    for row in sorted(stored, key=lambda row: str(row.folder)):
        key = key_of(row.origin, home_of(row.folder))
        versions.setdefault((key, row.origin["seed"], row.setting), []).append(row)

    # Earlier releases' results hold no config, but their runs do.
    experiments = {
        key_of(origin, run): Experiment(origin["name"], origin["config"], run)
        for run, origin in sorted(runs.items(), reverse=True)
    }
    seeds: dict[Setting, dict[_Key, list[StoredRow]]] = {}
    rematched = set()
    for (key, _, setting), rows in versions.items():
        kept = _distinct([row for row in rows if not row.is_context] or rows)
        if kept[0].is_context and kept[1:]:  # the hardest to beat stands for them all
            kept = [max(kept, key=lambda row: row.scores["rouge1"].mean)]
            rematched.add(setting)
        for row in kept:  # several only if one model was scored in several ways
            own = (*key[:2], f"{row.folder} {row.label}") if kept[1:] else key
            described = Experiment(key[0], row.origin["config"], row.folder, row.label)
            experiments.setdefault(own, described)
            seeds.setdefault(setting, {}).setdefault(own, []).append(row)

    names = distinct_names(experiments)
    tables = {
        setting: {
            names[key]: _over_seeds(seeds[setting][key])
            for key in sorted(seeds[setting], key=lambda key: row_order(names[key]))
        }
        for setting in sorted(seeds, key=lambda setting: (setting.title, repr(setting)))
    }
    run_names = {run: names[key_of(origin, run)] for run, origin in runs.items()}
    return Collected(tables, run_names, rematched)


def row_order(name: str) -> tuple[int, list[str | float]]:
    """By name, with numbers in order of size, and baselines last."""
    bare, parts = name.partition(" (")[0], re.split(r"(\d+(?:\.\d+)?(?:e-\d+)?)", name)
    place = _BASELINES.index(bare) if bare in _BASELINES else -1
    return place, [float(part) if index % 2 else part for index, part in enumerate(parts)] + [name]


def _ambiguous(stored: Sequence[StoredRow]) -> set[tuple[str, str]]:
    """Each name and experiment that has two scores on one test set, with one seed."""
    alike: dict[tuple[str, str, str, Setting], list[StoredRow]] = {}
    for row in stored:
        if not row.is_context:
            name, experiment, seed = (row.origin[key] for key in ("name", "experiment", "seed"))
            alike.setdefault((name, experiment, seed, row.setting), []).append(row)
    return {key[:2] for key, rows in alike.items() if _distinct(rows)[1:]}


def _distinct(rows: Sequence[StoredRow]) -> list[StoredRow]:
    """Of rows with the same ROUGE, the one that holds the most."""
    fullest_last = sorted(rows, key=lambda row: len(row.scores))
    return list({round(row.scores["rouge1"].mean, 6): row for row in fullest_last}.values())


def _over_seeds(rows: Sequence[StoredRow]) -> Row:
    """A score that some seeds lack is left out, since its mean would be of other runs."""
    cells = {}
    for key in sorted(set.intersection(*(set(row.scores) for row in rows))):
        means, intervals = zip(*(row.scores[key] for row in rows), strict=True)
        deviation = float(np.std(means, ddof=1)) if len(rows) > 1 else None
        interval = intervals[0] and tuple(np.mean(intervals, axis=0).tolist())
        cells[key] = Cell(float(np.mean(means)), deviation, interval)
    return Row(len(rows), cells)
