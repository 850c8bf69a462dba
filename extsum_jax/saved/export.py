"""A trained model becomes a small folder that is safe to share."""

import logging
import os
from dataclasses import replace
from typing import Any

from etils import epath
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from extsum_jax.config import CORPUS_KEYS, is_public, override
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.registry import METHODS
from extsum_jax.rouge.public_priors import PUBLIC, marked_public
from extsum_jax.saved.checks import EXPORTED_FILES, checksums
from extsum_jax.saved.files import (
    FITTED_COVERAGE,
    MANIFEST,
    WEIGHTS,
    ModelFolder,
    manifest_of,
    write_manifest,
    write_tokenizer_and_tables,
)
from extsum_jax.saved.models import load_model
from extsum_jax.selection.fitted_coverage import without_private_text
from extsum_jax.system.storage import Location, Tensors, write_tensors

logger = logging.getLogger(__name__)
_TABLE_HOOKS = {"fit_tables", "inherit_tables", "without_private_text"}


def export(run: Location, directory: Location, public_corpus: bool = False) -> None:
    """Write a run's best checkpoint as a small self-contained folder.

    Statistics of its corpus go with it only if `public_corpus` or `config.data.public` allows.
    """
    folder = epath.Path(directory)
    for name in (MANIFEST, *EXPORTED_FILES):
        if (folder / name).exists():
            raise InputError(f"{directory} already holds a model's {name}; name a new folder")
    model = load_model(run)
    config, tables, fitted = model.blueprint.config, model.blueprint.tables, model.fitted_coverage
    if not public_corpus:
        tables, fitted = _without_private_text(config, tables, fitted)
    # An export keeps no path from the machine that trained it.
    override(config, dict.fromkeys(CORPUS_KEYS, ()))
    override(config, dict.fromkeys(("init", "init_encoder", "runtime.prepared_dir"), ""))
    if os.path.isabs(config.encoder.name):  # noqa: PTH117
        config.encoder.name = epath.Path(config.encoder.name).name
    folder.mkdir(parents=True, exist_ok=True)
    write_tensors(folder / WEIGHTS, flatten_dict(model.params, sep="/"))
    write_tensors(folder / FITTED_COVERAGE, marked_public(fitted))
    write_tokenizer_and_tables(folder, replace(model.blueprint, tables=marked_public(tables)))
    manifest = manifest_of(model.blueprint)
    write_manifest(folder, manifest | {"checksums": checksums(ModelFolder(folder), manifest)})


def _without_private_text(
    config: ConfigDict, tables: Tensors, fitted: Tensors
) -> tuple[Tensors, Tensors]:
    """Our methods count no private corpus, so this changes only runs of format 1, and others'."""
    kept, kept_fitted = tables, fitted
    # Tables that came with `init` were counted on a corpus that this config knows nothing of.
    if tables and (config.init or not is_public(config, "train")):
        # Neither a parent class nor its mark can answer for what a subclass counts.
        maker = next(c for c in METHODS[config.method].__mro__ if _TABLE_HOOKS & vars(c).keys())
        if not (PUBLIC in tables and maker.__module__.startswith("extsum_jax.")):
            owner: Any = maker if "without_private_text" in vars(maker) else Method
            kept = owner.without_private_text(config, tables)
    if fitted and PUBLIC not in fitted and not is_public(config, "validation"):
        kept_fitted = without_private_text(fitted)
    if kept is not tables or kept_fitted is not fitted:
        logger.warning(
            "the corpus's word statistics are left out, since they give its phrases away, so the "
            "export may choose differently from the run. If it is public, give --public-corpus."
        )
    return kept, kept_fitted
