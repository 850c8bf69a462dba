"""The outcome of an evaluation, as a table, as JSON and on disk."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from etils import epath

from extsum_jax.evaluation.outputs import OutputFolder
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.evaluation.tables import markdown_table
from extsum_jax.rouge.scoring import METRICS
from extsum_jax.system.terminal import printable

FORMAT = 1
RESULTS_FILE = "results.json"
EVALUATIONS = "evaluations"
METRIC_TITLES = dict(zip(METRICS, ("R-1", "R-2", "R-L", "R-Lsum"), strict=True))
AUC_TITLES = {"auc": "AUC", "token_auc": "token AUC"}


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


@dataclass(frozen=True)
class SystemResult:
    name: str
    scores: np.ndarray  # [documents, metrics], F1 x 100
    predictions: list[dict[str, Any]]
    aucs: dict[str, float]
    origin: Mapping[str, Any]  # empty unless it is a trained model
    is_context: bool = False  # a baseline row that was added to those asked for

    @property
    def means(self) -> dict[str, float]:
        return dict(zip(METRICS, self.scores.mean(0).tolist(), strict=True))


@dataclass(frozen=True, repr=False)
class Evaluation:
    setting: Setting
    systems: list[SystemResult]
    skipped: int = 0  # documents with no text, no reference or no oracle extract

    def __getitem__(self, name: str) -> SystemResult:
        return {system.name: system for system in self.systems}[name]

    def to_dict(self) -> dict[str, Any]:
        first, *others = (system for system in self.systems if not system.is_context)
        return {
            "format": FORMAT,
            "setting": asdict(self.setting),
            "documents": len(first.scores),
            "skipped": self.skipped,
            "systems": [
                {"name": system.name, "context": system.is_context, "origin": dict(system.origin)}
                | _intervals(system.scores)
                | system.aucs
                for system in self.systems
            ],
            "differences": [
                {"name": other.name, "minus": first.name} | _intervals(other.scores - first.scores)
                for other in others
            ],
        }

    def table(self) -> str:
        results = self.to_dict()
        aucs = [key for key in AUC_TITLES if any(key in row for row in results["systems"])]
        rows = [["System", *METRIC_TITLES.values(), *(AUC_TITLES[key] for key in aucs)]]
        for row in results["systems"] + results["differences"]:
            name, style = (
                (f"{row['name']} - {row['minus']}", "+.2f")
                if "minus" in row
                else (row["name"], ".2f")
            )
            spans = [
                f"{cell['mean']:{style}} ({cell['low']:.1f} to {cell['high']:.1f})"
                for cell in map(row.get, METRICS)
            ]
            rows.append([name, *spans, *(f"{row[key]:.3f}" if key in row else "" for key in aucs)])
        skipped = f" ({self.skipped} skipped)" if self.skipped else ""
        return (
            f"{self.setting.title}: {results['documents']} documents{skipped}, "
            f"{self.setting.protocol} protocol, F1 with 95% intervals\n\n{markdown_table(rows)}"
        )

    def save(self, folder: epath.Path) -> None:
        """Write the results, and each system's prediction for each document."""
        texts = ["".join(json.dumps(each) + "\n" for each in s.predictions) for s in self.systems]
        texts.append(json.dumps(self.to_dict(), indent=1) + "\n")
        names = saved_names([system.name for system in self.systems])
        results_folder(folder).replace(dict(zip(names, map(str.encode, texts), strict=True)))

    def save_in_run(self, run: epath.Path) -> epath.Path:
        """In a folder of its own for each setting, where `report` looks."""
        key = hashlib.sha256(repr(self.setting).encode()).hexdigest()[:6]
        folder = run / EVALUATIONS / f"{_slug(self.setting.title)}-{self.setting.protocol}-{key}"
        self.save(folder)
        return folder

    def __repr__(self) -> str:
        return self.table()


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


def _intervals(scores: np.ndarray) -> dict[str, Any]:
    return {
        metric: dict(zip(("mean", "low", "high"), interval.tolist(), strict=True))
        for metric, interval in zip(METRICS, mean_interval(scores), strict=True)
    }


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[-80:].lower() or "system"
