"""Tables, bar charts and loss curves from the evaluations that runs have saved."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from etils import epath

from extsum_jax.config import require_choice
from extsum_jax.errors import InputError
from extsum_jax.evaluation.outputs import OutputFolder
from extsum_jax.evaluation.plots import plot_bars, plot_losses
from extsum_jax.evaluation.protocols import PROTOCOLS
from extsum_jax.evaluation.results import (
    AUC_TITLES,
    EVALUATIONS,
    FORMAT,
    METRIC_TITLES,
    RESULTS_FILE,
    Setting,
)
from extsum_jax.evaluation.tables import csv_table, markdown_table
from extsum_jax.saved.files import MANIFEST
from extsum_jax.system.storage import Location, absolute
from extsum_jax.system.terminal import printable

_SHOWN = ("rouge1", "rouge2", "rougeLsum")
# setting -> system -> that system's row from each run
Scores = dict[Setting, dict[str, list[dict[str, Any]]]]


def report(runs: Sequence[Location], output: Location = "report") -> str:
    """Write the report into `output` and return its Markdown.

    Each of `runs` is a workdir, or a folder written by `evaluate --output`. Runs that differ only
    in seed become one row, with their mean and standard deviation.
    """
    folders = list(dict.fromkeys(map(absolute, runs)))
    trained = [folder for folder in folders if (folder / MANIFEST).exists()]
    scores = _collect(folders)
    sections, files = [], {}
    for protocol in dict.fromkeys(setting.protocol for setting in scores):
        part = {setting: scores[setting] for setting in scores if setting.protocol == protocol}
        systems = sorted({name for rows in part.values() for name in rows}, key=_baselines_last)
        titles = _titles(part)
        cells = [[_cell(rows.get(name)) for rows in part.values()] for name in systems]
        table = [
            ["System", *titles],
            *([name, *row] for name, row in zip(systems, cells, strict=True)),
        ]
        panels = {
            title: {
                METRIC_TITLES[key]: [_spread(rows.get(name), key) for name in systems]
                for key in _SHOWN
            }
            for title, rows in zip(titles, part.values(), strict=True)
        }
        files[f"{protocol}.png"] = plot_bars(f"{protocol} protocol", systems, panels)
        sections.append(
            f"## {protocol} protocol\n\nR-1 / R-2 / R-Lsum; ± is the standard deviation over seeds."
            f"\n\n{markdown_table(table)}\n\n![ROUGE of each system]({protocol}.png)\n"
        )
    if trained:
        files["losses.png"] = plot_losses(trained)
        sections.append("## Loss\n\n![Training and validation loss](losses.png)\n")
    text = "\n".join(sections)
    files |= {"report.md": text.encode(), "report.csv": csv_table(_csv_rows(scores)).encode()}
    OutputFolder(epath.Path(output), "report", _format_1_files).replace(files)
    return text


def _format_1_files(folder: epath.Path) -> list[str]:
    text = (folder / "report.md").read_text("utf-8")
    pictures = [f"{name}.png" for name in (*PROTOCOLS, "losses") if f"]({name}.png)" in text]
    is_ours = (folder / "report.csv").read_bytes().startswith(b"protocol,test,system,runs,")
    return ["report.md", "report.csv", *pictures] if is_ours and pictures else []


def _collect(folders: Sequence[epath.Path]) -> Scores:
    # setting -> (name, identity) -> seed -> row
    found: dict[Setting, dict[tuple[str, str], dict[int, dict[str, Any]]]] = {}
    homes: dict[tuple[str, str], str] = {}
    for folder in folders:
        places = [RESULTS_FILE, f"*/{RESULTS_FILE}", f"{EVALUATIONS}/*/{RESULTS_FILE}"]
        paths = sorted(path for place in places for path in folder.glob(place))
        if not paths:
            raise InputError(f"{folder} holds no evaluation. Run `extsum evaluate` on it first.")
        for setting, systems in map(_read_results, paths):
            rows = found.setdefault(setting, {})
            for system in systems:
                origin = system.get("origin") or {
                    "name": system["name"],
                    "experiment": "",
                    "seed": 0,
                }
                key = origin["name"], origin["experiment"]
                earlier = rows.get(key, {}).get(origin["seed"])
                if earlier and system["context"]:
                    continue
                if earlier and not earlier["context"] and earlier["rouge1"] != system["rouge1"]:
                    key = origin["name"], str(folder)  # two systems that only share a name
                rows.setdefault(key, {})[origin["seed"]] = system
                homes.setdefault(key, f"{folder.parent.name}/{folder.name}")

    uses = Counter(name for name, _ in homes)
    titles = {
        key: key[0] if uses[key[0]] == 1 else f"{key[0]} ({homes[key]}, {n})"
        for n, key in enumerate(homes, 1)
    }
    return {
        setting: {titles[key]: list(seeds.values()) for key, seeds in found[setting].items()}
        for setting in sorted(found, key=lambda setting: setting.title)
    }


def _read_results(path: epath.Path) -> tuple[Setting, list[dict[str, Any]]]:
    try:
        results = json.loads(path.read_bytes())
        if results["format"] != FORMAT:
            raise ValueError(f"format {results['format']}")
        setting, systems = Setting(**results["setting"]), results["systems"]
        require_choice("protocol", setting.protocol, PROTOCOLS)  # it names a file
        for system in systems:  # a missing or mistyped field should fail here
            _ = setting.title, system["context"], [float(system[key]["mean"]) for key in _SHOWN]
            for named in filter(None, [system, system.get("origin")]):
                named["name"] = printable(named["name"])
        return setting, systems
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Run `extsum evaluate` again."
        ) from error


def _titles(scores: Scores) -> list[str]:
    """Two test sets that share a name are told apart by their content."""
    uses = Counter((setting.protocol, setting.title) for setting in scores)
    return [
        setting.title
        + (
            f" ({printable(setting.fingerprint[:6])})"
            if uses[setting.protocol, setting.title] > 1
            else ""
        )
        for setting in scores
    ]


def _baselines_last(name: str) -> tuple[int, str]:
    order = ("kmeans", "lexrank", "lead", "random", "oracle")
    return (order.index(name) if name in order else -1), name


def _spread(rows: Sequence[dict[str, Any]] | None, key: str) -> tuple[float, float] | None:
    values = [
        row[key]["mean"] if key in METRIC_TITLES else row[key] for row in rows or () if key in row
    ]
    if not values:
        return None
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else 0.0


def _cell(rows: Sequence[dict[str, Any]] | None) -> str:
    def shown(key: str, digits: int) -> str:
        mean, deviation = _spread(rows, key) or (0, 0)
        return f"{mean:.{digits}f}" + (f" ± {deviation:.{digits}f}" if len(rows or ()) > 1 else "")

    if not rows:
        return ""
    area = f"; token AUC {shown('token_auc', 3)}" if "token_auc" in rows[0] else ""
    return " / ".join(shown(key, 1) for key in _SHOWN) + area


def _csv_rows(scores: Scores) -> list[list[str]]:
    keys = [*METRIC_TITLES, *AUC_TITLES]
    table = [
        ["protocol", "test", "system", "runs", *(k + end for k in keys for end in ("", "_sd"))]
    ]
    for (setting, systems), title in zip(scores.items(), _titles(scores), strict=True):
        for name, rows in systems.items():
            pairs = [_spread(rows, key) for key in keys]
            numbers = [f"{pair[part]:.4f}" if pair else "" for pair in pairs for part in (0, 1)]
            table.append([setting.protocol, title, name, str(len(rows)), *numbers])
    return table
