"""Finds a damaged model when it is loaded, since it might otherwise still give a summary."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from etils import epath
from flax.traverse_util import flatten_dict

from extsum_jax.batching.batches import Batch, BatchLimits
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS, code_digest
from extsum_jax.saved.files import (
    FITTED_COVERAGE,
    MANIFEST,
    TABLES,
    TOKENIZER,
    WEIGHTS,
    ModelFolder,
    damaged,
)
from extsum_jax.selection.budget import Budget
from extsum_jax.system.storage import Tensors

EXPORTED_FILES = (WEIGHTS, TOKENIZER, TABLES, FITTED_COVERAGE)
_NEVER_ZEROED = ("/kernel", "/scale", "gram_documents")  # the last are the priors' counts
_PROBE = Document.from_sentences("probe", ["This is one sentence.", "And this is another."])


def checksums(folder: ModelFolder, manifest: dict[str, Any]) -> dict[str, int]:
    """The CRC-32 of each of an export's files, and of the manifest's settings."""
    contents = {name: folder.content(name) for name in EXPORTED_FILES}
    settings = json.dumps([manifest["config"], manifest["architecture"]], sort_keys=True)
    contents[MANIFEST] = settings.encode()
    return {name: zlib.crc32(content) for name, content in contents.items() if content is not None}


def is_as_exported(folder: ModelFolder) -> bool:
    """Whether checksums vouch for the whole model. Raises if a file differs from its own."""
    manifest = folder.manifest
    if not isinstance(expected := manifest.get("checksums"), dict):
        return False
    found = checksums(folder, manifest)
    for name in EXPORTED_FILES:
        if name in expected and found.get(name) != expected[name]:
            raise damaged(folder.path / name)
    # The settings may be edited, as may a researcher's code; then they must be tried.
    return found == expected and not code_digest(manifest["config"]["method"])


def check_model(name: epath.Path, blueprint: Blueprint, params: Any, fitted: Tensors) -> None:
    """Refuse values that training cannot give, and parts that do not fit each other."""
    is_ours = not code_digest(blueprint.config.method)  # others may want zeros, or infinite tables
    tables = blueprint.tables if is_ours else {}
    problem = _bad_values(flatten_dict(params, sep="/") | tables | fitted, refuses_zeros=is_ours)
    try:
        problem = problem or shape_mismatch(params, _needed_params(blueprint, fitted))
    except Exception as error:  # a method fails in its own way on tables that lack something
        problem = f"its tables or settings do not work ({type(error).__name__}: {error})"
    if problem:
        raise InputError(f"{name} is damaged: {problem}. Copy it again.")


def shape_mismatch(given: Any, needed: Any) -> str | None:
    """The first tensor that is missing, surplus or of another shape, in words."""
    found, wanted = (
        flatten_dict(jax.tree.map(np.shape, tree), sep="/") for tree in (given, needed)
    )
    for name in sorted({*found, *wanted}):
        if found.get(name) != wanted.get(name):
            return f"{name} has shape {found.get(name)} where the config needs {wanted.get(name)}"
    return None


def _bad_values(tensors: Tensors, refuses_zeros: bool) -> str | None:
    for name, tensor in tensors.items():
        if not np.isfinite(tensor).all():
            return f"{name} holds NaN or infinity"
        # Biases and embeddings may hold runs of zeros, and pruned kernels scattered ones.
        thirds = np.array_split(tensor.ravel(), 3) if name.endswith(_NEVER_ZEROED) else []
        if refuses_zeros and any(part.size and not part.any() for part in thirds):
            return f"much of {name} is zero"
    return None


def _needed_params(blueprint: Blueprint, fitted: Tensors) -> Any:
    """The parameters' shapes, found by summarizing a short text without running the network."""
    config = blueprint.config.copy_and_resolve_references()
    # These have the same parameters, and need neither transformers nor a certain accelerator.
    config.encoder.backend, config.encoder.attention = "packed", "plain"
    parts = blueprint.architecture, blueprint.vocabulary, blueprint.tables
    method, shapes = METHODS[config.method](Blueprint(config, *parts), "float32"), []

    def zeros(batch: Batch) -> Any:
        key = jax.random.key(0)
        outputs, variables = jax.eval_shape(method.network.init_with_output, key, batch, None)
        shapes.append(variables["params"])
        return jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), outputs)

    def forward(batches: Iterable[Batch]) -> Iterable[Any]:
        return map(zeros, batches)

    (prediction,) = method.predict([_PROBE], forward, BatchLimits())
    if (coverage := method.coverage(fitted)) and (choose := coverage(_PROBE, prediction)):
        choose(np.arange(len(_PROBE.sentences)), Budget())
    return shapes[0]
