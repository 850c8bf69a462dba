"""Training curves and bar charts."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from etils import epath
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from extsum_jax.evaluation.history import read_history

_CURVES = {
    "loss": "training loss",
    "validation_loss": "validation loss",
    "validation_rouge1": "validation R-1",
    "validation_rouge2": "validation R-2",
}
_STYLES = list(product(["-", "--", ":", "-."], [f"C{number}" for number in range(10)]))


class Bar(NamedTuple):
    mean: float
    low: float
    high: float


# panel title -> series name -> one bar or None per system
Panels = Mapping[str, Mapping[str, Sequence[Bar | None]]]


def plot_losses(runs: Sequence[epath.Path], names: Sequence[str] = ()) -> bytes:
    """A PNG of the runs' losses and validation ROUGE, overlaid. Those of one name look alike."""
    names = names or [run.name for run in runs]
    styles = {name: _STYLES[i % len(_STYLES)] for i, name in enumerate(dict.fromkeys(names))}
    labels = [textwrap.fill(name, 110) for name in styles]
    legend_lines = sum(label.count("\n") + 1 for label in labels)
    figure = Figure((9.6, 6.4 + 0.21 * legend_lines), layout="constrained")
    histories = list(map(read_history, runs))
    for axes, (key, title) in zip(figure.subplots(2, 2).flat, _CURVES.items(), strict=True):
        for name, history in zip(names, histories, strict=True):
            lines, (dashes, color) = [line for line in history if key in line], styles[name]
            marker = "" if key == "loss" and len(lines) > 1 else "."
            steps, values = [line["step"] for line in lines], [line[key] for line in lines]
            axes.plot(steps, values, linestyle=dashes, color=color, marker=marker)
        axes.set_title(title, fontsize=10)
        axes.set(xlabel="step")
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    handles = [axes.lines[names.index(name)] for name in styles]
    legend = figure.legend(handles, labels, loc="outside lower center", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return _png(figure)


def plot_bars(title: str, systems: Sequence[str], panels: Panels) -> bytes:
    """A PNG with a group of horizontal bars for each system, in each panel."""
    names = [textwrap.fill(system, 36) for system in systems]
    row_height = max(0.5, 0.18 * max(name.count("\n") + 1 for name in names))
    figure = Figure((3 + 3.6 * len(panels), 1.6 + row_height * len(names)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (name, series) in zip(grid, panels.items(), strict=True):
        height = 0.84 / len(series)
        for number, (label, cells) in enumerate(series.items()):
            rows = np.array([row for row, cell in enumerate(cells) if cell])
            means, *bounds = np.transpose(list(filter(None, cells)))
            places = rows + (number - (len(series) - 1) / 2) * height
            errors = np.abs(bounds - means)
            bars = axes.barh(places, means, height, xerr=errors, label=label)
            axes.bar_label(bars, fmt="%.1f", fontsize=7, padding=2)
        axes.set_title(name.replace(", ", ",\n", 1), fontsize=10, parse_math=False)
        axes.set(xlabel="F1, with 95% intervals")
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].set_yticks(range(len(names)), names, parse_math=False)
    grid[0].set_ylim(len(systems) - 0.5, -0.5)
    handles, labels = grid[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    figure.suptitle(title)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return image.getvalue()
