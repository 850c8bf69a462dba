"""Guards a run's folder: a changed experiment neither overwrites nor continues it."""

import json
import os
import platform
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import filelock
import jax
from etils import epath
from fsspec.utils import glob_translate
from jax.experimental.multihost_utils import sync_global_devices
from ml_collections import ConfigDict

from extsum_jax.config import CORPUS_KEYS, flatten, is_incidental, override
from extsum_jax.corpora.configured import data_fingerprint, is_same_data
from extsum_jax.corpora.splits import Splits
from extsum_jax.datasets.prepared import Prepared
from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import METRICS_FILE
from extsum_jax.evaluation.results import EVALUATIONS
from extsum_jax.methods.base import Method
from extsum_jax.saved.ancestry import ancestors_of, starting_ancestors
from extsum_jax.saved.checkpoints import read_params
from extsum_jax.saved.files import (
    ANCESTORS,
    CHECKPOINTS,
    FITTED_COVERAGE,
    MANIFEST,
    STARTS,
    TABLES,
    TOKENIZER,
    WEIGHTS,
    ModelFolder,
    write_blueprint,
)
from extsum_jax.saved.models import bundled_names
from extsum_jax.saved.runs import latest_checkpoint
from extsum_jax.system.storage import Location, absolute, is_remote, open_for_writing, write_whole
from extsum_jax.training.start import Start, inherited_settings

LOSS_PLOT = "loss.png"
_NOT_TO_OVERWRITE = (CHECKPOINTS, METRICS_FILE, TOKENIZER, TABLES, FITTED_COVERAGE, LOSS_PLOT)
_LIBRARIES = ("extsum-jax", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "tokenizers")


class BusyError(InputError):
    """Another process holds the run's lock."""


def checked_workdir(workdir: Location, config: ConfigDict) -> epath.Path:
    """The folder, if a run can write there and would harm nothing. It is not made yet."""
    folder = absolute(workdir)
    open_for_writing(folder)
    if (folder / MANIFEST).exists() and not ModelFolder(folder).is_run:
        raise InputError(f"{folder} is an exported model. Pass it as --init, with a new --workdir.")
    if not ((folder / MANIFEST).exists() or (folder / STARTS).exists()):
        for name in (*_NOT_TO_OVERWRITE, WEIGHTS):
            if (folder / name).exists():
                raise InputError(f"{folder} holds another program's {name}; name a new --workdir")
    written = [folder / name for name in (*_NOT_TO_OVERWRITE, MANIFEST, EVALUATIONS)]
    for spec in (spec for key in CORPUS_KEYS if key != "data.public" for spec in config[key]):
        if any(_takes_in(spec, path) for path in written):
            raise InputError(
                f"the corpus {spec} would take in the files that the run writes to {folder}. "
                "Name a --workdir outside it, or name the corpus's own files."
            )
    return folder


@contextmanager
def exclusive(folder: epath.Path, wait: bool = False) -> Iterator[None]:
    """Make the folder, and lock it against other training where its file system has locks."""
    folder.mkdir(parents=True, exist_ok=True)
    lockable = not is_remote(folder) and jax.process_index() == 0
    timeout = -1 if wait else 0
    try:
        with filelock.FileLock(folder / ".lock", timeout) if lockable else nullcontext():
            yield
    except filelock.Timeout as error:
        raise BusyError(f"{folder} is being trained by another process") from error


def resuming_point(folder: epath.Path, config: ConfigDict, splits: Splits) -> Start | None:
    """The latest checkpoint of this very experiment, if it has one. Another run is refused."""
    if not (folder / MANIFEST).exists():
        return None
    saved = ModelFolder(folder)
    blueprint, manifest = saved.blueprint(), saved.manifest
    _require_same_run(folder, blueprint.config, config, is_same_data(manifest["data"], splits))
    override(blueprint.config, {k: v for k, v in flatten(config).items() if is_incidental(k)})
    if checkpoint := latest_checkpoint(folder):
        weights, step = partial(read_params, checkpoint), int(checkpoint.name)
        dataset = manifest["prepared"], manifest["examples"]
        return Start(blueprint, str(checkpoint), weights, step, *dataset)
    if (folder / EVALUATIONS).exists():
        raise InputError(
            f"{folder} has lost {CHECKPOINTS}/latest, so it cannot go on; name a new --workdir"
        )
    return None


def record_start(
    folder: epath.Path, method: Method, splits: Splits, prepared: Prepared
) -> Callable[[], None]:
    """Write what the run is, and what it now runs on. Returns a check that nobody has since.

    Buckets have no locks, so there the later process takes over and the earlier one stops.
    """
    sync_global_devices("checked")  # every host has read the folder as it was
    if jax.process_index():
        return lambda: None
    start = {
        "time": datetime.now(UTC).isoformat(),
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "hosts": jax.process_count(),
        "devices": dict(Counter(device.device_kind for device in jax.devices())),
        "runtime": flatten(method.config.runtime) | {"precision": method.dtype},
    }
    path = folder / STARTS
    starts = (path.read_bytes() if path.exists() else b"") + json.dumps(start).encode() + b"\n"
    write_whole(path, starts)
    facts: dict[str, Any] = {"prepared": str(prepared.folder), "examples": prepared.examples}
    facts |= _beginnings(folder, method.config)
    write_blueprint(folder, method.blueprint, data=data_fingerprint(splits), **facts)

    def check() -> None:
        if path.read_bytes() != starts:
            raise InputError(f"another process has taken over {folder}, so this one stops")

    return check


def _beginnings(folder: epath.Path, config: ConfigDict) -> dict[str, Any]:
    """Found at the first start only, since a run may be resumed from another directory."""
    if (folder / MANIFEST).exists():
        run = ModelFolder(folder)
        return {"init": run.manifest.get("init", config.init), ANCESTORS: ancestors_of(run)}
    is_path = config.init not in ("", *bundled_names()) and epath.Path(config.init).exists()
    return {
        "init": str(absolute(config.init)) if is_path else config.init,
        ANCESTORS: starting_ancestors(flatten(config)),
    }


def _require_same_run(
    folder: epath.Path, begun: ConfigDict, config: ConfigDict, same_data: bool
) -> None:
    saved, wanted = flatten(begun), flatten(config)
    if config.init or config.init_encoder:
        wanted |= inherited_settings(config, begun)
    changes = [
        f"{key} was {saved.get(key)!r} and is now {wanted.get(key)!r}"
        for key in sorted({*saved, *wanted})
        if saved.get(key) != wanted.get(key) and not is_incidental(key)
    ]
    if changes or not same_data:
        cause = "; ".join(changes[:4]) or "the corpus has changed"
        raise InputError(
            f"{folder} holds a different run: {cause}. "
            "Name a new --workdir (with --init to start from this run), or undo the change."
        )


def _takes_in(spec: str, path: epath.Path) -> bool:
    """Whether a corpus's file, folder or glob stands for this path, or for a folder above it."""
    pattern = spec if is_remote(spec) else os.path.realpath(epath.Path(spec).expanduser())
    target = epath.Path(path if is_remote(path) else os.path.realpath(path))
    matches = re.compile(glob_translate(pattern)).match
    return any(str(each) == pattern or matches(str(each)) for each in [target, *target.parents])
