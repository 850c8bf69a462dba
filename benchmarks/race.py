"""Entrants take turns at the same work, so that a change in the machine's pace touches all."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

HEADER = """\
| Work | Entrant | Speed | Our lead (range) | Peak GB | Compiling, s | R-1 / R-2 |
|---|---|---|---|---|---|---|"""
# A process's peak memory starts at its parent's, so a small parent stands between.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
seconds = time.perf_counter() - began
print([seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status])
"""


class Entrant:
    """One of entrants/ours.py or, given the peers' `python`, of entrants/peers.py."""

    def __init__(self, title: str, kind: str, python: str = "", **options: Any) -> None:
        script = Path(__file__).parent / "entrants" / ("peers.py" if python else "ours.py")
        command = [python or sys.executable, script, kind, json.dumps(options)]
        self.title, self.replies = title, []
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self._read()

    def call(self, method: str, items: Any) -> dict[str, Any]:
        print(json.dumps([method, items]), file=self._process.stdin, flush=True)
        self.replies.append(json.loads(self._read()))
        return self.replies[-1]

    def finish(self) -> list[str]:
        """Ends the process, and gives the cells for its memory and compilation."""
        self._process.communicate()
        compiling = sum(reply["compiling"] for reply in self.replies)
        return [f"{self.replies[-1]['gigabytes']:.1f}", f"{compiling:.0f}" if compiling else ""]

    def _read(self) -> str:
        return self._process.stdout.readline() or sys.exit(f"{self.title} failed")


def race(
    work: str,
    entrants: Sequence[Entrant],
    method: str,
    turns: Sequence[list[Any]],
    size: Callable[[Any], int],
    unit: str,
    quality: Callable[[list[Any], list[Any]], str] = lambda items, outputs: "",
) -> None:
    """Print a row for each. The first entrant is ours, and the first turn only warms up."""
    seconds = np.array([[e.call(method, turn)["seconds"] for e in entrants] for turn in turns])[1:]
    items = [item for turn in turns[1:] for item in turn]
    for entrant, own in zip(entrants, seconds.T, strict=True):
        outputs = [output for reply in entrant.replies[1:] for output in reply["output"] or ()]
        speed = f"{sum(map(size, items)) / own.sum():,.0f} {unit}/s"
        cells = ["", lead(own, seconds[:, 0])] if entrant is not entrants[0] else [work, ""]
        row(cells[0], entrant.title, speed, cells[1], *entrant.finish(), quality(items, outputs))


def lead(theirs: np.ndarray, ours: np.ndarray) -> str:
    """The ratio of total times, and its range over the turns: [turns], [turns]."""
    ratios = theirs / ours
    return f"{theirs.sum() / ours.sum():.2f}x ({ratios.min():.2f} to {ratios.max():.2f})"


def measure(command: Sequence[Any], folder: Path | None = None) -> tuple[float, float, int]:
    """A whole process's seconds, peak gigabytes and exit status."""
    launcher = [sys.executable, "-c", _MEASURE, *command]
    done = subprocess.run(launcher, cwd=folder, stdout=subprocess.PIPE, check=True)
    seconds, kilobytes, status = json.loads(done.stdout)
    return seconds, kilobytes * 1024 / 1e9, status


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
