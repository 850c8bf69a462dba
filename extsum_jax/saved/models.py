"""What a run and an exported model hold on disk. docs/formats.md describes both."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from typing import Any

from etils import epath
from flax.traverse_util import flatten_dict, unflatten_dict

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.config import CORPUS_KEYS, PACKAGE, flatten, is_incidental, override
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.errors import InputError
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import new_config
from extsum_jax.system.hub import model_folder
from extsum_jax.system.storage import (
    Location,
    Tensors,
    absolute,
    read_tensors,
    write_tensors,
    write_whole,
)

FORMAT = 1
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"
TABLES = "tables.safetensors"
FITTED_COVERAGE = "coverage.safetensors"
CHECKPOINTS = "checkpoints"
BUNDLED = PACKAGE / "resources" / "models"


@dataclass(frozen=True)
class SavedModel:
    blueprint: Blueprint
    params: dict[str, Any]
    fitted_coverage: Tensors = field(default_factory=dict)  # for heads that only score sentences
    run: epath.Path | None = None  # set when this is a run's best checkpoint
    origin: dict[str, Any] = field(default_factory=dict)  # see `origin_of`


def load_model(name: Location) -> SavedModel:
    """A run, one of its checkpoints, an exported folder, a bundled model's name or a hub id."""
    folder = _find(name)
    if (folder / WEIGHTS).exists():
        params = unflatten_dict(read_tensors(folder / WEIGHTS), sep="/")
        fitted = read_tensors(folder / FITTED_COVERAGE)
        return SavedModel(read_blueprint(folder), params, fitted, None, origin_of(folder))

    from extsum_jax.saved.checkpoints import find_checkpoint, read_params  # orbax is slow to import

    inside = [path.parent for path in [folder, *folder.parents[:2]] if path.name == CHECKPOINTS]
    run = next((path for path in [folder, *inside] if (path / MANIFEST).exists()), None)
    if run is None:
        raise InputError(f"{name} has no {MANIFEST}. Give a run's workdir or an exported folder.")
    blueprint, checkpoint = read_blueprint(run), find_checkpoint(run, folder)
    params = read_params(checkpoint)
    if checkpoint != find_checkpoint(run, run):
        return SavedModel(blueprint, params, origin=origin_of(run, f" at step {checkpoint.name}"))
    # Coverage selection is fitted to the best checkpoint's scores alone.
    return SavedModel(blueprint, params, read_tensors(run / FITTED_COVERAGE), run, origin_of(run))


def origin_of(folder: epath.Path, variant: str = "") -> dict[str, Any]:
    """What lets a report tell experiments apart, and put together runs that differ only in seed."""
    manifest = read_manifest(folder)
    config = manifest["config"]
    same = sorted((k, v) for k, v in config.items() if k != "seed" and not is_incidental(k))
    name = (config["name"] or config["method"]) + variant
    key = repr([name, same, manifest.get("data") or str(folder)]).encode()
    return {
        "name": name,
        "experiment": hashlib.sha256(key).hexdigest()[:12],
        "seed": config["seed"],
    }


def export(run: Location, directory: Location) -> None:
    """Write a run's best checkpoint as a small self-contained folder."""
    model, folder = load_model(run), epath.Path(directory)
    if folder.exists() and any(folder.glob("*.json")):
        raise InputError(
            f"{directory} already holds a model or other JSON files; name a new folder"
        )
    config = model.blueprint.config
    # An export is for sharing, so it keeps no path from the machine that trained it.
    override(config, dict.fromkeys(CORPUS_KEYS, ()))
    override(config, dict.fromkeys(("init", "init_encoder", "runtime.prepared_dir"), ""))
    if os.path.isabs(config.encoder.name):  # noqa: PTH117
        config.encoder.name = epath.Path(config.encoder.name).name
    folder.mkdir(parents=True, exist_ok=True)
    write_tensors(folder / WEIGHTS, flatten_dict(model.params, sep="/"))
    write_tensors(folder / FITTED_COVERAGE, model.fitted_coverage)
    write_blueprint(folder, model.blueprint)


def read_manifest(folder: epath.Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / MANIFEST} is missing or damaged; copy it again") from error
    if version != FORMAT:
        raise InputError(f"{folder} has format {version}, not {FORMAT}; upgrade extsum-jax")
    return manifest


def read_blueprint(folder: epath.Path) -> Blueprint:
    manifest = read_manifest(folder)
    config = new_config(manifest["config"]["method"])
    override(config, manifest["config"])
    tables = read_tensors(folder / TABLES)
    if manifest["architecture"] is None:
        return Blueprint(config, tables=tables)
    try:
        vocabulary = Vocabulary((folder / TOKENIZER).read_text("utf-8"))
    except Exception as error:  # tokenizers raises the bare class
        raise InputError(f"{folder / TOKENIZER} is missing or damaged; copy it again") from error
    return Blueprint(config, Architecture(**manifest["architecture"]), vocabulary, tables)


def write_blueprint(folder: epath.Path, blueprint: Blueprint, **facts: Any) -> None:
    if blueprint.vocabulary:
        write_whole(folder / TOKENIZER, blueprint.vocabulary.json.encode())
    write_tensors(folder / TABLES, blueprint.tables)
    manifest = {
        "format": FORMAT,
        "config": flatten(blueprint.config),
        "architecture": blueprint.architecture and asdict(blueprint.architecture),
    }
    # Last, because it is what marks the folder as a model.
    write_whole(folder / MANIFEST, json.dumps(manifest | facts, indent=1).encode() + b"\n")


def _find(name: Location) -> epath.Path:
    text = os.fspath(name)
    path = epath.Path(text)
    bundled = sorted(manifest.parent.name for manifest in BUNDLED.glob(f"*/{MANIFEST}"))
    if text in bundled and not (path / MANIFEST).exists():
        return epath.Path(BUNDLED / text)
    if path.exists():
        return absolute(path)
    if text.count("/") == 1 and text[0].isalnum() and not path.parent.exists():
        optional = [TOKENIZER, TABLES, FITTED_COVERAGE]
        return epath.Path(model_folder(text, optional, [MANIFEST, WEIGHTS]))
    raise InputError(
        f"no model at {text}. Give a run's workdir, an exported folder, a hub id "
        f"or a bundled model ({', '.join(bundled)})."
    )
