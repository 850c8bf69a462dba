"""The files that a run and an exported model share. docs/formats.md describes both."""

import json
from dataclasses import asdict
from typing import Any

from etils import epath

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.config import flatten, override
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.errors import InputError
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS, new_config
from extsum_jax.saved.migrations import current_tables
from extsum_jax.system.storage import Tensors, read_tensors, write_tensors, write_whole

FORMAT = 2
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"
TABLES = "tables.safetensors"
FITTED_COVERAGE = "coverage.safetensors"
CHECKPOINTS = "checkpoints"


def read_manifest(folder: epath.Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder / MANIFEST) from error
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{folder} has format {version}, not {FORMAT}; upgrade extsum-jax")
    return manifest


def is_run(folder: epath.Path) -> bool:
    """Whether a model's folder is a run's, and not an export."""
    return "data" in read_manifest(folder)


def read_blueprint(folder: epath.Path) -> Blueprint:
    manifest = read_manifest(folder)
    try:
        settings, shape = manifest["config"], manifest["architecture"]
        method, architecture = str(settings["method"]), shape and Architecture(**shape)
    except (KeyError, TypeError) as error:
        raise damaged(folder / MANIFEST) from error
    if method not in METHODS:
        raise InputError(
            f"{folder} needs the code of {method}, which loading never imports by itself. If you "
            f"trust it, give --method {method}, or in Python call extsum_jax.use_method first."
        )
    config, vocabulary = new_config(method), None
    try:
        override(config, settings)
    except InputError as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from error
    try:
        if architecture:
            vocabulary = Vocabulary((folder / TOKENIZER).read_text("utf-8"))
    except Exception as error:  # tokenizers raises the bare class
        raise damaged(folder / TOKENIZER) from error
    return Blueprint(config, architecture, vocabulary, read_tables(folder / TABLES))


def read_tables(path: epath.Path) -> Tensors:
    return current_tables(read_tensors(path))


def write_blueprint(folder: epath.Path, blueprint: Blueprint, **facts: Any) -> None:
    write_tokenizer_and_tables(folder, blueprint)
    write_manifest(folder, manifest_of(blueprint) | facts)  # last, as it marks the folder a model


def write_tokenizer_and_tables(folder: epath.Path, blueprint: Blueprint) -> None:
    if blueprint.vocabulary:
        write_whole(folder / TOKENIZER, blueprint.vocabulary.json.encode())
    write_tensors(folder / TABLES, blueprint.tables)


def manifest_of(blueprint: Blueprint) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "config": flatten(blueprint.config),
        "architecture": blueprint.architecture and asdict(blueprint.architecture),
    }


def write_manifest(folder: epath.Path, manifest: dict[str, Any]) -> None:
    write_whole(folder / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")


def damaged(path: epath.Path) -> InputError:
    return InputError(f"{path} is missing or damaged; copy it again")
