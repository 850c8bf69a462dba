"""A run's orbax checkpoints: the latest, to resume from, and the best by validation ROUGE."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath
from jax.experimental.multihost_utils import sync_global_devices

from extsum_jax.errors import InputError
from extsum_jax.saved.files import CHECKPOINTS
from extsum_jax.saved.runs import best_scores, is_finished, ranked_steps, step_folders
from extsum_jax.system.storage import is_remote

logging.getLogger("absl").setLevel(logging.CRITICAL)  # orbax logs routine moves, and what it raises
# When several writes of a save fail, one is raised and asyncio would print the others.
logging.getLogger("asyncio").addFilter(lambda record: "orbax" not in record.getMessage())


@dataclass
class _BestSteps:
    """Tells orbax which checkpoints to keep. Its own BestN needs metrics that older runs lack."""

    count: int
    scores: dict[int, float]

    def kept(self) -> list[int]:
        return ranked_steps(self.scores)[: self.count]

    def should_preserve(self, checkpoints: Sequence[Any], *, context: Any) -> list[bool]:
        return [checkpoint.step in self.kept() for checkpoint in checkpoints]


class Checkpoints:
    """Keeps the latest, and the best few.

    A save replaces another only once it is whole, so a kill spoils none.
    """

    def __init__(self, run: epath.Path, keep_best: int, before_saving: Callable[[], None]) -> None:
        self._run, self._before_saving = run, before_saving
        if jax.process_index() == 0:  # on a disk, orbax would count those copied from a bucket
            for kind in ("best", "latest"):
                for folder in filterfalse(is_finished, step_folders(run, kind)):
                    folder.rmtree()
        sync_global_devices("cleared")
        scores = {int(folder.name): score for folder, score in best_scores(run).items()}
        self._best_steps = _BestSteps(keep_best, scores)
        renames = not is_remote(run)  # in a bucket, orbax would clear all that is not a step
        options = partial(ocp.CheckpointManagerOptions, cleanup_tmp_directories=renames)
        self._latest = ocp.CheckpointManager(
            run / CHECKPOINTS / "latest", options=options(max_to_keep=1)
        )
        self._best = ocp.CheckpointManager(
            run / CHECKPOINTS / "best", options=options(preservation_policy=self._best_steps)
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
        # A resumed run may come to a saved step again, and round differently.
        if step <= max(self._best_steps.scores, default=-1):
            return
        self._best_steps.scores[step] = score
        if step in self._best_steps.kept():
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
        "Copy it again, or use another of the run's checkpoints."
    )
