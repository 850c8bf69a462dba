"""The files that a run and an exported model share. docs/formats.md describes both."""

import json
from dataclasses import asdict
from functools import cached_property
from typing import Any

from etils import epath
from ml_collections import ConfigDict

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.config import flatten, override
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.errors import InputError
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS, new_config
from extsum_jax.saved.migrations import current_tables
from extsum_jax.system.storage import Tensors, parse_tensors, write_tensors, write_whole

FORMAT = 2
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"
TABLES = "tables.safetensors"
FITTED_COVERAGE = "coverage.safetensors"
CHECKPOINTS = "checkpoints"
STARTS = "starts.jsonl"
CARD = "README.md"
# Entries of the manifest
ANCESTORS = "started_from"
TEST_SCORES = "test_scores"


class ModelFolder:
    """A run's or an export's files, each of which is read at most once."""

    def __init__(self, path: epath.Path) -> None:
        self.path = path
        self._contents: dict[str, bytes | None] = {}

    def content(self, name: str) -> bytes | None:
        if name not in self._contents:
            file = self.path / name
            self._contents[name] = file.read_bytes() if file.exists() else None
        return self._contents[name]

    def tensors(self, name: str) -> Tensors:
        content = self.content(name)
        return {} if content is None else parse_tensors(content, self.path / name)

    def tables(self, name: str) -> Tensors:
        return current_tables(self.tensors(name))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads(self.content(MANIFEST) or b"")
            version = manifest["format"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(self.path / MANIFEST) from error
        if version not in range(1, FORMAT + 1):
            raise InputError(f"{self.path} has format {version}, not {FORMAT}; upgrade extsum-jax")
        return manifest

    @property
    def is_run(self) -> bool:
        return "data" in self.manifest

    def config(self) -> ConfigDict:
        try:
            settings = self.manifest["config"]
            method = str(settings["method"])
        except (KeyError, TypeError) as error:
            raise damaged(self.path / MANIFEST) from error
        if method not in METHODS:
            raise InputError(
                f"{self.path} needs the code of {method}, which loading never imports by itself. "
                f"If you trust it, give --method {method}, or in Python call "
                "extsum_jax.use_method first."
            )
        config = new_config(method)
        try:
            override(config, settings)
        except InputError as error:
            raise InputError(f"{self.path / MANIFEST}: {error}") from error
        return config

    def blueprint(self) -> Blueprint:
        config, vocabulary = self.config(), None
        try:
            shape = self.manifest["architecture"]
            architecture = shape and Architecture(**shape)
        except (KeyError, TypeError) as error:
            raise damaged(self.path / MANIFEST) from error
        try:
            if architecture:
                vocabulary = Vocabulary((self.content(TOKENIZER) or b"").decode())
        except Exception as error:  # tokenizers raises the bare class
            raise damaged(self.path / TOKENIZER) from error
        return Blueprint(config, architecture, vocabulary, self.tables(TABLES))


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
