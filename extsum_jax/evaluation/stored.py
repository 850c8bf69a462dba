"""The evaluations that runs and `--output` folders hold, read back."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from etils import epath

from extsum_jax.config import require_choice
from extsum_jax.errors import InputError
from extsum_jax.evaluation.measures import texts_of
from extsum_jax.evaluation.protocols import PROTOCOLS
from extsum_jax.evaluation.results import EVALUATIONS, FORMAT, RESULTS_FILE, Setting, saved_names
from extsum_jax.evaluation.systems import AUC_TITLES
from extsum_jax.rouge.scoring import METRIC_TITLES
from extsum_jax.rouge.words import count_words

OWN_METRIC = "metrics."  # before the name of a user's metric, which may be any


class Score(NamedTuple):
    mean: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class StoredRow:
    """One system's line in one results file."""

    setting: Setting
    folder: epath.Path
    label: str  # its name in that file
    origin: dict[str, Any]  # as `origin_of` gives it, for any system
    is_context: bool
    scores: dict[str, Score]


def stored_rows(folder: epath.Path) -> list[StoredRow]:
    places = [RESULTS_FILE, f"*/{RESULTS_FILE}", f"{EVALUATIONS}/*/{RESULTS_FILE}"]
    rows: list[StoredRow] = []
    for path in sorted(path for place in places for path in folder.glob(place)):
        try:
            rows += _read(path)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} cannot be read ({error}). Run `extsum evaluate` again."
            ) from error
    return rows


def _read(path: epath.Path) -> Iterator[StoredRow]:
    """Every field is used or converted here, so that a missing or mistyped one fails here."""
    results = json.loads(path.read_bytes())
    if results["format"] != FORMAT:
        raise ValueError(f"format {results['format']}")
    setting, systems = Setting(**results["setting"]), results["systems"]
    require_choice("protocol", setting.protocol, PROTOCOLS)  # it names a file
    _ = setting.title, hash(setting), setting.fingerprint.strip()
    files = saved_names([system["name"] for system in systems])
    for system, file in zip(systems, files, strict=False):
        given = system.get("origin") or {"name": system["name"], "experiment": "", "seed": 0}
        origin = {key: str(given[key]) for key in ("name", "experiment", "seed")}
        config = {"config": dict(given.get("config", {}))}
        scores = _scores(system)
        if "words" not in scores:
            with suppress(OSError, ValueError, KeyError, TypeError):  # then the cell is empty
                scores["words"] = _words_in(path.parent / file)
        place = path.parent, str(system["name"])
        yield StoredRow(setting, *place, origin | config, bool(system["context"]), scores)


def _scores(system: dict[str, Any]) -> dict[str, Score]:
    cells = {metric: system[metric] for metric in METRIC_TITLES}
    cells |= {OWN_METRIC + name: cell for name, cell in system.get("metrics", {}).items()}
    scores = {}
    for key, cell in cells.items():
        scores[key] = Score(float(cell["mean"]), (float(cell["low"]), float(cell["high"])))
        for kind in cell.keys() & {"precision", "recall"}:
            scores[f"{key}_{kind}"] = Score(float(cell[kind]))
    for key in system.keys() & {"words", "redundancy", *AUC_TITLES}:
        scores[key] = Score(float(system[key]))
    return scores


def _words_in(predictions: epath.Path) -> Score:
    """Earlier releases stored no lengths, but they did store the summaries."""
    by_document: dict[str, list[int]] = {}
    for summary in map(json.loads, predictions.read_bytes().splitlines()):
        by_document.setdefault(summary["id"], []).append(count_words(" ".join(texts_of(summary))))
    if not by_document:
        raise ValueError("no summaries")
    return Score(float(np.mean([np.mean(counts) for counts in by_document.values()])))
