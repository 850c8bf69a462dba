"""A trained model becomes a small folder that is safe to share."""

import logging
import os
from dataclasses import replace

from etils import epath
from flax.traverse_util import flatten_dict

from extsum_jax.config import CORPUS_KEYS, is_public, override
from extsum_jax.errors import InputError
from extsum_jax.methods.registry import METHODS
from extsum_jax.rouge.public_priors import PUBLIC
from extsum_jax.saved.checks import EXPORTED_FILES, checksums
from extsum_jax.saved.files import (
    FITTED_COVERAGE,
    MANIFEST,
    WEIGHTS,
    manifest_of,
    write_blueprint,
    write_manifest,
)
from extsum_jax.saved.models import SavedModel, load_model
from extsum_jax.selection.fitted_coverage import without_private_text
from extsum_jax.system.storage import Location, write_tensors

logger = logging.getLogger(__name__)


def export(run: Location, directory: Location, public_corpus: bool = False) -> None:
    """Write a run's best checkpoint as a small self-contained folder.

    Statistics of its corpus go with it only if `public_corpus` or `config.data.public` allows.
    """
    folder = epath.Path(directory)
    for name in (MANIFEST, *EXPORTED_FILES):
        if (folder / name).exists():
            raise InputError(f"{directory} already holds a model's {name}; name a new folder")
    model = load_model(run)
    if not public_corpus:
        model = _without_private_text(model)
    config = model.blueprint.config
    # An export keeps no path from the machine that trained it.
    override(config, dict.fromkeys(CORPUS_KEYS, ()))
    override(config, dict.fromkeys(("init", "init_encoder", "runtime.prepared_dir"), ""))
    if os.path.isabs(config.encoder.name):  # noqa: PTH117
        config.encoder.name = epath.Path(config.encoder.name).name
    folder.mkdir(parents=True, exist_ok=True)
    write_tensors(folder / WEIGHTS, flatten_dict(model.params, sep="/"))
    write_tensors(folder / FITTED_COVERAGE, model.fitted_coverage)
    write_blueprint(folder, model.blueprint)
    manifest = manifest_of(model.blueprint)
    write_manifest(folder, manifest | {"checksums": checksums(folder, manifest)})


def _without_private_text(model: SavedModel) -> SavedModel:
    """Our methods count no private corpus, so this changes only runs of format 1, and others'."""
    config, tables, fitted = model.blueprint.config, model.blueprint.tables, model.fitted_coverage
    # Tables that came with `init` were counted on a corpus that this config knows nothing of.
    if tables and PUBLIC not in tables and (config.init or not is_public(config, "train")):
        tables = METHODS[config.method].without_private_text(config, tables)
    if fitted and PUBLIC not in fitted and not is_public(config, "validation"):
        fitted = without_private_text(fitted)
    if tables is not model.blueprint.tables or fitted is not model.fitted_coverage:
        logger.warning(
            "the corpus's word statistics are left out, since they give its phrases away, so the "
            "export may choose differently from the run. If it is public, give --public-corpus."
        )
    return replace(model, blueprint=replace(model.blueprint, tables=tables), fitted_coverage=fitted)
