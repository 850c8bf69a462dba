"""A run's orbax checkpoints: the latest, to resume from, and the best by validation ROUGE."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.saved.models import CHECKPOINTS

logging.getLogger("absl").setLevel(logging.CRITICAL)  # orbax logs routine moves, and what it raises
# When several writes of a save fail, one is raised and asyncio would print the others.
logging.getLogger("asyncio").addFilter(lambda record: "orbax" not in record.getMessage())


class Checkpoints:
    """Keeps one of each. A save is renamed into place when whole, so a kill cannot spoil it."""

    def __init__(self, run: epath.Path, before_saving: Callable[[], None]) -> None:
        self._run, self._before_saving = run, before_saving
        options = ocp.CheckpointManagerOptions(max_to_keep=1, cleanup_tmp_directories=True)
        self._latest = ocp.CheckpointManager(run / CHECKPOINTS / "latest", options=options)
        self._best = ocp.CheckpointManager(run / CHECKPOINTS / "best", options=options)
        step = self._best.latest_step()
        self._best_step = -1 if step is None else step
        self.best_score: float = (
            -np.inf if step is None else self._best.metadata(step).custom_metadata["score"]
        )

    @property
    def step(self) -> int:
        """How many optimizer steps the latest checkpoint has taken."""
        return self._latest.latest_step() or 0

    def restore(self, params: Any, optimizer: Any) -> tuple[Any, Any]:
        """The latest values of two trees shaped and sharded like these."""
        like = ocp.args.Composite(
            params=ocp.args.StandardRestore(params), optimizer=ocp.args.StandardRestore(optimizer)
        )
        try:
            restored = self._latest.restore(self.step, args=like)
        except Exception as error:  # orbax passes on whatever its storage layer raises
            raise _damaged(self._latest.directory / str(self.step), error) from error
        return restored["params"], restored["optimizer"]

    def save_latest(self, step: int, params: Any, optimizer: Any) -> None:
        items = ocp.args.Composite(
            params=ocp.args.StandardSave(params), optimizer=ocp.args.StandardSave(optimizer)
        )
        self._before_saving()
        with self._saving():
            self._best.wait_until_finished()  # a resumed run will not validate this step again
            self._latest.save(step, args=items, force=True)

    def save_if_best(self, step: int, params: Any, score: float) -> None:
        # A resumed run may come to steps before its best one again, and round differently.
        if score > self.best_score and step > self._best_step:
            self.best_score, self._best_step = score, step
            items = ocp.args.Composite(params=ocp.args.StandardSave(params))
            self._before_saving()
            with self._saving():
                self._best.save(step, args=items, custom_metadata={"score": score}, force=True)

    def check(self) -> None:
        """Saves run in the background; this raises if one has failed."""
        with self._saving():
            self._best.check_for_errors()
            self._latest.check_for_errors()

    def close(self) -> None:
        """Waits for saves still being written."""
        with self._saving(), closing(self._latest):
            self._best.close()

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # tensorstore reports failed writes as ValueError
            cause = "the disk is full" if "RESOURCE_EXHAUSTED" in str(error) else str(error)[:200]
            raise InputError(
                f"could not save a checkpoint in {self._run}: {cause}. Earlier ones are intact; "
                "free some space, and run the same command to resume."
            ) from error


def find_checkpoint(run: epath.Path, named: epath.Path) -> epath.Path:
    """The step folder that a path inside a run stands for; the run itself stands for its best."""
    if named.parent.parent == run / CHECKPOINTS:
        return named
    kinds = [run / CHECKPOINTS / kind for kind in ("best", "latest")]
    for folder in filter(lambda folder: folder.exists(), [named] if named in kinds else kinds):
        steps = [int(path.name) for path in folder.iterdir() if path.name.isdigit()]
        if steps:
            return folder / str(max(steps))
    raise InputError(f"{named} has no checkpoint yet. Run `extsum train` with this workdir first.")


def read_params(checkpoint: epath.Path) -> dict[str, Any]:
    """As NumPy arrays, whatever devices wrote them."""
    reader, folder = ocp.PyTreeCheckpointer(), checkpoint / "params"
    try:
        shapes = reader.metadata(folder).item_metadata.tree
        as_numpy = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), shapes)
        return reader.restore(folder, args=ocp.args.PyTreeRestore(restore_args=as_numpy))
    except Exception as error:
        raise _damaged(checkpoint, error) from error


def _damaged(checkpoint: epath.Path, error: Exception) -> InputError:
    return InputError(
        f"{checkpoint} is incomplete or damaged ({type(error).__name__}). "
        "Copy it again, or use the run's other checkpoint."
    )
