"""A run's orbax checkpoints: the latest, to resume from, and the best by validation ROUGE."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import filterfalse
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath
from jax.experimental.multihost_utils import sync_global_devices

from extsum_jax.errors import InputError
from extsum_jax.saved.files import CHECKPOINTS
from extsum_jax.system.storage import is_remote

logging.getLogger("absl").setLevel(logging.CRITICAL)  # orbax logs routine moves, and what it raises
# When several writes of a save fail, one is raised and asyncio would print the others.
logging.getLogger("asyncio").addFilter(lambda record: "orbax" not in record.getMessage())


class Checkpoints:
    """Keeps one of each. A save replaces the last only once it is whole, so a kill spoils none."""

    def __init__(self, run: epath.Path, before_saving: Callable[[], None]) -> None:
        self._run, self._before_saving = run, before_saving
        if jax.process_index() == 0:  # on a disk, orbax would count those copied from a bucket
            for kind in ("best", "latest"):
                for folder in filterfalse(_is_finished, _step_folders(run / CHECKPOINTS / kind)):
                    folder.rmtree()
        sync_global_devices("cleared")
        renames = not is_remote(run)  # in a bucket, orbax would clear all that is not a step
        options = ocp.CheckpointManagerOptions(max_to_keep=1, cleanup_tmp_directories=renames)
        self._latest = ocp.CheckpointManager(run / CHECKPOINTS / "latest", options=options)
        self._best = ocp.CheckpointManager(run / CHECKPOINTS / "best", options=options)
        step = self._best.latest_step()
        self._best_step = -1 if step is None else step
        self.best_score: float = (
            -np.inf if step is None else self._best.metadata(step).custom_metadata["score"]
        )

    def restore_optimizer(self, step: int, like: Any) -> Any:
        """The optimizer's state in the latest checkpoint, shaped and sharded as `like` is."""
        items = ocp.args.Composite(optimizer=ocp.args.StandardRestore(like))
        try:
            return self._latest.restore(step, args=items)["optimizer"]
        except Exception as error:  # orbax passes on whatever its storage layer raises
            raise _damaged(self._latest.directory / str(step), error) from error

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
        except Exception as error:  # tensorstore and gcsfs each have their own
            cause = "the disk is full" if "RESOURCE_EXHAUSTED" in str(error) else str(error)[:200]
            raise InputError(
                f"could not save a checkpoint in {self._run}: {cause}. Earlier ones are intact; "
                "mend that, and run the same command to resume."
            ) from error


def find_checkpoint(run: epath.Path, named: epath.Path) -> epath.Path:
    """The step folder that a path inside a run stands for; the run itself stands for its best."""
    if named.parent.parent == run / CHECKPOINTS:
        if not _is_finished(named):
            raise InputError(f"{named} is a save that did not finish. Give {run} instead.")
        return named
    kinds = [run / CHECKPOINTS / kind for kind in ("best", "latest")]
    for folder in [named] if named in kinds else kinds:
        if checkpoint := finished_step(folder):
            return checkpoint
    raise InputError(f"{named} has no checkpoint yet. Run `extsum train` with this workdir first.")


def finished_step(folder: epath.Path) -> epath.Path | None:
    """The newest step folder in `folder` whose save was finished, if there is one."""
    finished = filter(_is_finished, _step_folders(folder))
    return max(finished, key=lambda path: int(path.name), default=None)


def read_params(checkpoint: epath.Path) -> dict[str, Any]:
    """As NumPy arrays, whatever devices wrote them."""
    reader, folder = ocp.PyTreeCheckpointer(), checkpoint / "params"
    try:
        shapes = reader.metadata(folder).item_metadata.tree
        as_numpy = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), shapes)
        return reader.restore(folder, args=ocp.args.PyTreeRestore(restore_args=as_numpy))
    except Exception as error:
        raise _damaged(checkpoint, error) from error


def _step_folders(folder: epath.Path) -> list[epath.Path]:
    return [path for path in folder.iterdir() if path.name.isdigit()] if folder.exists() else []


def _is_finished(step: epath.Path) -> bool:
    """In a bucket orbax writes straight into the step's folder, and marks it at the end."""
    if (step / "commit_success.txt").exists():
        return True
    notes = step / "_CHECKPOINT_METADATA"  # orbax 0.12.0 leaves only a time here, on a disk
    stamp = rb'"commit_timestamp_nsecs": \d'
    return not is_remote(step) and notes.exists() and bool(re.search(stamp, notes.read_bytes()))


def _damaged(checkpoint: epath.Path, error: Exception) -> InputError:
    return InputError(
        f"{checkpoint} is incomplete or damaged ({type(error).__name__}). "
        "Copy it again, or use the run's other checkpoint."
    )
