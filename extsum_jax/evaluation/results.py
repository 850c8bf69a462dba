"""The outcome of an evaluation, as a table, as JSON and on disk."""

import hashlib
import json
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from etils import epath

from extsum_jax.evaluation.outputs import OutputFolder
from extsum_jax.evaluation.page import render_page
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.evaluation.systems import AUC_TITLES, Reference, SystemResult
from extsum_jax.evaluation.tables import Rows
from extsum_jax.rouge.scoring import METRIC_TITLES, METRICS
from extsum_jax.system.markdown import markdown_table
from extsum_jax.system.terminal import printable

FORMAT = 1
RESULTS_FILE = "results.json"
PAGE_FILE = "results.html"
EVALUATIONS = "evaluations"
_UNEQUAL_LENGTH = 1.15  # the longest system's words over the shortest's


@dataclass(frozen=True)
class Setting:
    """Scores are comparable only where all of this is the same."""

    test: str
    fingerprint: str  # of the documents
    protocol: str = "standard"
    chunks: bool = False
    strategy: str | None = None
    length: str | None = None  # such as "3 sentences"
    block_trigrams: bool | None = None

    @property
    def title(self) -> str:
        blocking = {None: None, True: "trigram blocking", False: "no trigram blocking"}
        details = [
            self.chunks and "chunks",
            self.strategy,
            self.length,
            blocking[self.block_trigrams],
        ]
        return printable(", ".join([self.test, *(detail for detail in details if detail)]))


@dataclass(frozen=True, repr=False)
class Evaluation:
    setting: Setting
    systems: list[SystemResult]
    references: list[Reference]  # one per case, like each system's predictions
    skipped: int = 0  # documents with no text, no reference or no oracle extract

    def __getitem__(self, name: str) -> SystemResult:
        return {system.name: system for system in self.systems}[name]

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._results)

    def table(self) -> str:
        parts = [f"{self.setting.title}: {self._about}", markdown_table(self._rows), self._advice]
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        """One self-contained page that explains the scores."""
        notes = [self._about, self._advice]
        return render_page(self.setting.title, notes, self._rows, self.systems, self.references)

    def save(self, folder: epath.Path) -> None:
        """Write each system's prediction for each document, the results and the page."""
        texts = ["".join(json.dumps(each) + "\n" for each in s.predictions) for s in self.systems]
        texts += [json.dumps(self._results, indent=1) + "\n", self.html()]
        names = [*saved_names([system.name for system in self.systems]), PAGE_FILE]
        results_folder(folder).replace(dict(zip(names, map(str.encode, texts), strict=True)))

    def save_in_run(self, run: epath.Path) -> epath.Path:
        """In a folder of its own for each setting and set of checkpoints, where `report` looks."""
        steps = [str(system.origin["step"]) for system in self.systems if "step" in system.origin]
        key = hashlib.sha256("".join([repr(self.setting), *steps]).encode()).hexdigest()[:6]
        parts = [_slug(self.setting.title), self.setting.protocol, steps and "checkpoints", key]
        folder = run / EVALUATIONS / "-".join(map(str, filter(None, parts)))
        self.save(folder)
        return folder

    def __repr__(self) -> str:
        return self.table()

    @cached_property
    def _results(self) -> dict[str, Any]:
        first, *others = (system for system in self.systems if not system.is_context)
        return {
            "format": FORMAT,
            "setting": asdict(self.setting),
            "documents": len(first.scores),
            "skipped": self.skipped,
            "reference_words": float(np.mean([each.words for each in self.references])),
            "systems": list(map(_system_row, self.systems)),
            "differences": [_difference_row(other, first) for other in others],
        }

    @property
    def _about(self) -> str:
        skipped = f" ({self.skipped} skipped)" if self.skipped else ""
        documents, words = self._results["documents"], self._results["reference_words"]
        return (
            f"{documents} documents{skipped}, {self.setting.protocol} protocol, "
            f"F1 with 95% intervals; references average {words:.0f} words"
        )

    @property
    def _advice(self) -> str:
        """Where lengths are left to the systems, a gain may be one of length alone."""
        words = [system.words.mean() for system in self.systems if system.name != "oracle"]
        is_free = self.setting.protocol == "standard" and "words" not in (self.setting.length or "")
        if is_free and max(words) > _UNEQUAL_LENGTH * min(words):
            return "The summaries differ in length, which moves F1. --words N gives all one limit."
        return ""

    @property
    def _rows(self) -> Rows:
        systems, own = self._results["systems"], self.systems[0].metrics
        aucs = [key for key in AUC_TITLES if any(key in row for row in systems)]
        rows = [
            ["System", *METRIC_TITLES.values(), "Words", *map(AUC_TITLES.__getitem__, aucs), *own]
        ]
        for row in systems + self._results["differences"]:
            name, sign = (
                (f"{row['name']} - {row['minus']}", "+") if "minus" in row else (row["name"], "")
            )
            rows.append(
                [
                    name,
                    *(_span(row[metric], f"{sign}.2f", ".1f") for metric in METRICS),
                    f"{row['words']:{sign}.0f}",
                    *(f"{row[key]:.3f}" if key in row else "" for key in aucs),
                    *(_span(row["metrics"][metric], f"{sign}.4g", ".3g") for metric in own),
                ]
            )
        return rows


def saved_names(systems: Sequence[str]) -> list[str]:
    """The file of each system's predictions, and then that of the results."""
    slugs: list[str] = []
    for slug in map(_slug, systems):
        while slug in slugs:
            slug += "_"
        slugs.append(slug)
    return [*(f"predictions/{slug}.jsonl" for slug in slugs), RESULTS_FILE]


def results_folder(folder: epath.Path) -> OutputFolder:
    return OutputFolder(folder, "evaluation", _format_1_files)


def _format_1_files(folder: epath.Path) -> list[str]:
    results = json.loads((folder / RESULTS_FILE).read_bytes())
    Setting(**results["setting"])  # another program's results have none
    return saved_names([system["name"] for system in results["systems"]])


def _system_row(system: SystemResult) -> dict[str, Any]:
    row = {"name": system.name, "context": system.is_context, "origin": dict(system.origin)}
    cells = _intervals(METRICS, system.scores.T)
    for name, values in (("precision", system.precision), ("recall", system.recall)):
        for metric, mean in zip(METRICS, values.mean(0).tolist(), strict=True):
            cells[metric][name] = mean
    lengths = {"words": float(system.words.mean()), "redundancy": float(system.redundancy.mean())}
    own = _intervals(list(system.metrics), list(system.metrics.values()))
    return row | cells | lengths | system.aucs | {"metrics": own}


def _difference_row(system: SystemResult, first: SystemResult) -> dict[str, Any]:
    gains = [system.metrics[name] - values for name, values in first.metrics.items()]
    return {
        "name": system.name,
        "minus": first.name,
        **_intervals(METRICS, (system.scores - first.scores).T),
        "words": float(system.words.mean() - first.words.mean()),
        "metrics": _intervals(list(first.metrics), gains),
    }


def _intervals(
    names: Sequence[str], values: Sequence[np.ndarray] | np.ndarray
) -> dict[str, dict[str, float]]:
    """`values` is [names, documents]."""
    intervals = mean_interval(np.transpose(values)).tolist() if names else []
    return {
        name: dict(zip(("mean", "low", "high"), interval, strict=True))
        for name, interval in zip(names, intervals, strict=True)
    }


def _span(cell: dict[str, float], style: str, bounds_style: str) -> str:
    return f"{cell['mean']:{style}} ({cell['low']:{bounds_style}} to {cell['high']:{bounds_style}})"


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[-80:].lower() or "system"
