"""Guards a run's folder: a changed experiment neither overwrites nor continues it."""

import json
import platform
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from importlib.metadata import version

import filelock
import jax
from etils import epath
from ml_collections import ConfigDict

from extsum_jax.config import flatten, is_incidental, override
from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import METRICS_FILE
from extsum_jax.evaluation.results import EVALUATIONS
from extsum_jax.methods.base import Method
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.saved.models import (
    CHECKPOINTS,
    FITTED_COVERAGE,
    MANIFEST,
    TABLES,
    TOKENIZER,
    WEIGHTS,
    read_blueprint,
    read_manifest,
)
from extsum_jax.system.storage import Location, absolute, is_remote, write_whole
from extsum_jax.training.start import FROM_SOURCE

_NOT_TO_OVERWRITE = (CHECKPOINTS, METRICS_FILE, TOKENIZER, TABLES, FITTED_COVERAGE, "loss.png")
_STARTS = "starts.jsonl"
_LIBRARIES = ("extsum-jax", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "tokenizers")


@contextmanager
def exclusive(workdir: Location) -> Iterator[epath.Path]:
    """The folder, locked against other training where its file system has locks."""
    folder = absolute(workdir)
    folder.mkdir(parents=True, exist_ok=True)
    lockable = not is_remote(folder) and jax.process_index() == 0
    try:
        with filelock.FileLock(folder / ".lock", timeout=0) if lockable else nullcontext():
            yield folder
    except filelock.Timeout as error:
        raise InputError(f"{workdir} is being trained by another process") from error


def record_start(folder: epath.Path, method: Method) -> Callable[[], None]:
    """Note what the run is started or resumed on. Returns a check that nobody has done so since.

    Buckets have no locks, so there the later process takes over and the earlier one stops.
    """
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
    path = folder / _STARTS
    starts = (path.read_bytes() if path.exists() else b"") + json.dumps(start).encode() + b"\n"
    write_whole(path, starts)

    def check() -> None:
        if path.read_bytes() != starts:
            raise InputError(f"another process has taken over {folder}, so this one stops")

    return check


def existing_run(folder: epath.Path, config: ConfigDict, data: str) -> Blueprint | None:
    """This very experiment as it was begun, with today's incidental settings; None if it is new."""
    if (folder / WEIGHTS).exists():
        raise InputError(f"{folder} is an exported model. Pass it as --init, with a new --workdir.")
    if not (folder / MANIFEST).exists():
        for name in () if (folder / _STARTS).exists() else _NOT_TO_OVERWRITE:
            if (folder / name).exists():
                raise InputError(f"{folder} holds another program's {name}; name a new --workdir")
        return None
    blueprint, wanted = read_blueprint(folder), flatten(config)
    saved = flatten(blueprint.config)
    override(blueprint.config, {key: wanted[key] for key in wanted if is_incidental(key)})
    if config.init or config.init_encoder:
        wanted |= {key: saved[key] for key in FROM_SOURCE}
    changes = [
        f"{key} was {saved.get(key)!r} and is now {wanted.get(key)!r}"
        for key in sorted({*saved, *wanted})
        if saved.get(key) != wanted.get(key) and not is_incidental(key)
    ]
    if changes or read_manifest(folder)["data"] != data:
        cause = "; ".join(changes[:4]) or "the corpus has changed"
        raise InputError(
            f"{folder} holds a different run: {cause}. "
            "Name a new --workdir (with --init to start from this run), or undo the change."
        )
    if (folder / EVALUATIONS).exists() and not any(folder.glob(f"{CHECKPOINTS}/latest/*")):
        raise InputError(
            f"{folder} has lost {CHECKPOINTS}/latest, so it cannot go on; name a new --workdir"
        )
    return blueprint
