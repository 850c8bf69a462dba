"""Loss curves and bar charts."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from etils import epath
from matplotlib.figure import Figure

from extsum_jax.evaluation.history import read_history

# panel title -> series name -> one (mean, spread) or None per system
Panels = Mapping[str, Mapping[str, Sequence[tuple[float, float] | None]]]


def plot_losses(runs: Sequence[epath.Path]) -> bytes:
    """A PNG with one panel per run, with its training and validation loss."""
    columns = min(len(runs), 3)
    rows = -(-len(runs) // columns)
    figure = Figure((4.8 * columns, 3.4 * rows), layout="constrained")
    for number, run in enumerate(runs, 1):
        axes, history = figure.add_subplot(rows, columns, number), read_history(run)
        for key, label, marker in (("loss", "train", ""), ("validation_loss", "validation", "o")):
            lines = [line for line in history if key in line]
            steps, losses = [line["step"] for line in lines], [line[key] for line in lines]
            axes.plot(steps, losses, marker=marker if len(lines) > 1 else "o", label=label)
        axes.set_title(run.name, fontsize=10, parse_math=False)
        axes.set(xlabel="step", ylabel="loss")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    return _png(figure)


def plot_bars(title: str, systems: Sequence[str], panels: Panels) -> bytes:
    """A PNG with a group of horizontal bars for each system, in each panel."""
    figure = Figure((3 + 3.6 * len(panels), 1.6 + 0.5 * len(systems)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (name, series) in zip(grid, panels.items(), strict=True):
        height = 0.84 / len(series)
        for number, (label, cells) in enumerate(series.items()):
            rows = np.array([row for row, cell in enumerate(cells) if cell])
            means, spreads = zip(*filter(None, cells), strict=True)
            places = rows + (number - (len(series) - 1) / 2) * height
            errors = spreads if any(spreads) else None
            bars = axes.barh(places, means, height, xerr=errors, label=label)
            axes.bar_label(bars, fmt="%.1f", fontsize=7, padding=2)
        axes.set_title(name.replace(", ", ",\n", 1), fontsize=10, parse_math=False)
        axes.set(xlabel="F1")
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].set_yticks(range(len(systems)), systems, parse_math=False)
    grid[0].set_ylim(len(systems) - 0.5, -0.5)
    handles, labels = grid[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    figure.suptitle(title)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return image.getvalue()
