"""Which run a path belongs to, and which checkpoints a run has. No weights are read here."""

import json
import re

from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.saved.files import CHECKPOINTS, MANIFEST, damaged
from extsum_jax.system.storage import is_remote

_ORBAX_METADATA = "_CHECKPOINT_METADATA"


def enclosing_model(path: epath.Path) -> epath.Path | None:
    """The folder with a manifest: `path` itself, or the run whose checkpoints it is among."""
    runs = [folder.parent for folder in [path, *path.parents[:2]] if folder.name == CHECKPOINTS]
    return next((folder for folder in [path, *runs] if (folder / MANIFEST).exists()), None)


def find_checkpoint(run: epath.Path, named: epath.Path) -> epath.Path:
    """The step folder that a path inside a run stands for; the run itself stands for its best."""
    if named.parent.parent == run / CHECKPOINTS:
        if not is_finished(named):
            raise InputError(f"{named} is a save that did not finish. Give {run} instead.")
        return named
    best = None if named == run / CHECKPOINTS / "latest" else next(iter(best_scores(run)), None)
    if checkpoint := best or (named != run / CHECKPOINTS / "best" and latest_checkpoint(run)):
        return checkpoint
    raise InputError(f"{named} has no checkpoint yet. Run `extsum train` with this workdir first.")


def all_checkpoints(run: epath.Path) -> list[epath.Path]:
    """The step folders of the best checkpoints and the latest, in order and one for each step."""
    found = filter(None, [latest_checkpoint(run), *best_scores(run)])
    by_step = {int(checkpoint.name): checkpoint for checkpoint in found}
    return [by_step[step] for step in sorted(by_step)]


def latest_checkpoint(run: epath.Path) -> epath.Path | None:
    finished = filter(is_finished, step_folders(run, "latest"))
    return max(finished, key=lambda checkpoint: int(checkpoint.name), default=None)


def best_scores(run: epath.Path) -> dict[epath.Path, float]:
    """The best checkpoints' step folders with their validation scores, the very best first."""
    folders = {int(path.name): path for path in step_folders(run, "best") if is_finished(path)}
    scores = {step: _score(folder) for step, folder in folders.items()}
    return {folders[step]: scores[step] for step in ranked_steps(scores)}


def ranked_steps(scores: dict[int, float]) -> list[int]:
    """The highest score first. A later step must beat an earlier one, not just equal it."""
    return sorted(scores, key=lambda step: (-scores[step], step))


def step_folders(run: epath.Path, kind: str) -> list[epath.Path]:
    """Those of the "best" or the "latest" checkpoints, finished or not."""
    folder = run / CHECKPOINTS / kind
    return [path for path in folder.iterdir() if path.name.isdigit()] if folder.exists() else []


def is_finished(step: epath.Path) -> bool:
    """In a bucket orbax writes straight into the step's folder, and marks it at the end."""
    if (step / "commit_success.txt").exists():
        return True
    notes = step / _ORBAX_METADATA  # orbax 0.12.0 leaves only a time here, on a disk
    stamp = rb'"commit_timestamp_nsecs": \d'
    return not is_remote(step) and notes.exists() and bool(re.search(stamp, notes.read_bytes()))


def _score(checkpoint: epath.Path) -> float:
    path = checkpoint / _ORBAX_METADATA
    try:
        return float(json.loads(path.read_bytes())["custom_metadata"]["score"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(path) from error
