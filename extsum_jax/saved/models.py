"""A trained model is found by its name, read and checked."""

import hashlib
import logging
import os
from dataclasses import dataclass, field
from typing import Any

from etils import epath
from flax.traverse_util import unflatten_dict

from extsum_jax.config import BUNDLED_MODELS, is_incidental
from extsum_jax.errors import InputError
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import code_digest
from extsum_jax.saved.checks import check_model, is_as_exported
from extsum_jax.saved.files import (
    FITTED_COVERAGE,
    MANIFEST,
    TABLES,
    TOKENIZER,
    WEIGHTS,
    ModelFolder,
)
from extsum_jax.saved.runs import enclosing_model, find_checkpoint
from extsum_jax.system.hub import is_hub_id, model_folder
from extsum_jax.system.storage import Location, Tensors, absolute

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedModel:
    blueprint: Blueprint
    params: dict[str, Any]
    fitted_coverage: Tensors = field(default_factory=dict)  # for heads that only score sentences
    run: epath.Path | None = None  # the workdir, if this is one of a run's checkpoints
    origin: dict[str, Any] = field(default_factory=dict)  # see `origin_of`


def load_model(name: Location) -> SavedModel:
    """A run, one of its checkpoints, an exported folder, a bundled model's name or a hub id."""
    folder = find_model(name)
    if (folder / WEIGHTS).exists():
        files = ModelFolder(folder)
        blueprint, fitted = files.blueprint(), files.tables(FITTED_COVERAGE)
        is_vouched_for = is_as_exported(files)
        params = unflatten_dict(files.tensors(WEIGHTS), sep="/")
        model = SavedModel(blueprint, params, fitted, None, origin_of(files))
    else:
        model, is_vouched_for = _from_run(folder), False
    config = model.blueprint.config
    if config.get("method_code", "") != code_digest(config.method):
        logger.warning("the code of %s has changed since %s was trained", config.method, name)
    if not is_vouched_for:
        check_model(folder, model.blueprint, model.params, model.fitted_coverage)
    return model


def origin_of(folder: ModelFolder, step: int | None = None) -> dict[str, Any]:
    """What lets a report tell experiments apart, and put together runs that differ only in seed.

    `step` is that of a checkpoint other than the run's best.
    """
    manifest = folder.manifest
    config = manifest["config"]
    same = sorted((k, v) for k, v in config.items() if k != "seed" and not is_incidental(k))
    name = (config.get("name") or config["method"]) + ("" if step is None else f" at step {step}")
    key = repr([name, same, manifest.get("data") or str(folder.path)]).encode()
    return {
        "name": name,
        "experiment": hashlib.sha256(key).hexdigest()[:12],
        "seed": config.get("seed", 0),
        "config": config,
    } | ({} if step is None else {"step": step})


def model_files(folder: epath.Path) -> ModelFolder:
    """The files of the export or the run in `folder`, or of the run that it is a checkpoint of."""
    if not (home := enclosing_model(folder)):
        raise InputError(f"{folder} has no {MANIFEST}. Give a run's workdir or an exported folder.")
    return ModelFolder(home)


def _from_run(folder: epath.Path) -> SavedModel:
    from extsum_jax.saved.checkpoints import read_params  # orbax is slow to import

    files = model_files(folder)
    run = files.path
    if not files.is_run:
        raise InputError(f"{run} has no {WEIGHTS}; copy it again")
    blueprint, checkpoint = files.blueprint(), find_checkpoint(run, folder)
    params = read_params(checkpoint)
    if checkpoint.name != find_checkpoint(run, run).name:
        return SavedModel(blueprint, params, {}, run, origin_of(files, int(checkpoint.name)))
    # Coverage selection is fitted to the best checkpoint's scores alone.
    return SavedModel(blueprint, params, files.tables(FITTED_COVERAGE), run, origin_of(files))


def bundled_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in BUNDLED_MODELS.glob(f"*/{MANIFEST}"))


def find_model(name: Location) -> epath.Path:
    """A bundled model's name always means that model, and a path object always means a path."""
    text = os.fspath(name)
    path = epath.Path(text)
    bundled = bundled_names()
    if name in bundled:
        if (path / MANIFEST).exists():
            logger.warning("using the bundled %s model; for the folder, write ./%s", name, name)
        return epath.Path(BUNDLED_MODELS / text)
    if path.exists():
        return absolute(path)
    if isinstance(name, str) and is_hub_id(name) and ("@" in name or not path.parent.exists()):
        optional = [TOKENIZER, TABLES, FITTED_COVERAGE]
        return epath.Path(model_folder(text, optional, [MANIFEST, WEIGHTS]))
    raise InputError(
        f"no model at {text}. Give a run's workdir, an exported folder, a hub id "
        f"(owner/name or owner/name@revision) or a bundled model ({', '.join(bundled)})."
    )
