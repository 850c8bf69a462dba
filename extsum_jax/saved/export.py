"""A trained model becomes a small folder that is safe to share."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from etils import epath
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from extsum_jax.config import CORPUS_KEYS, is_public, override
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.registry import METHODS
from extsum_jax.rouge.public_priors import PUBLIC, marked_public
from extsum_jax.saved.ancestry import ancestors_of, model_and_ancestors, with_hub_licence
from extsum_jax.saved.card import model_card
from extsum_jax.saved.checks import EXPORTED_FILES, checksums
from extsum_jax.saved.files import (
    ANCESTORS,
    CARD,
    FITTED_COVERAGE,
    MANIFEST,
    WEIGHTS,
    ModelFolder,
    manifest_of,
    write_manifest,
    write_tokenizer_and_tables,
)
from extsum_jax.saved.models import find_model, load_model, model_files
from extsum_jax.saved.runs import best_scores, find_checkpoint
from extsum_jax.selection.fitted_coverage import without_private_text
from extsum_jax.system.storage import Location, Tensors, write_tensors, write_whole

logger = logging.getLogger(__name__)
_TABLE_HOOKS = {"fit_tables", "inherit_tables", "without_private_text"}


def export(
    run: Location, directory: Location, public_corpus: bool = False, average: int = 1
) -> None:
    """Write a run's best checkpoint, or the mean of its `average` best, as a small folder.

    Statistics of its corpus go with it only if `public_corpus` or `config.data.public` allows.
    """
    folder = epath.Path(directory)
    for name in (MANIFEST, *EXPORTED_FILES):
        if (folder / name).exists():
            raise InputError(f"{directory} already holds a model's {name}; name a new folder")
    source = model_files(named := find_model(run))
    checkpoints = _checkpoints(source, named, average)
    model = load_model(run)
    if average > 1:
        model = replace(model, params=_mean_params(checkpoints))
    config, tables, fitted = model.blueprint.config, model.blueprint.tables, model.fitted_coverage
    if not public_corpus:
        tables, fitted = _without_private_text(config, tables, fitted)
    is_whole = tables is model.blueprint.tables and fitted is model.fitted_coverage
    is_as_tested = "step" not in model.origin and average == 1 and is_whole
    ancestors = ancestors_of(source) if source.is_run else model_and_ancestors(run)
    ancestors = list(map(with_hub_licence, ancestors))
    steps = [int(checkpoint.name) for checkpoint in checkpoints]
    card = model_card(model, source, ancestors, steps, is_as_tested)

    # An export keeps no path from the machine that trained it.
    override(config, dict.fromkeys(CORPUS_KEYS, ()))
    override(config, dict.fromkeys(("init", "init_encoder", "runtime.prepared_dir"), ""))
    if config.encoder.name and all(each["name"] != config.encoder.name for each in ancestors):
        config.encoder.name = "local"
    folder.mkdir(parents=True, exist_ok=True)
    write_tensors(folder / WEIGHTS, flatten_dict(model.params, sep="/"))
    write_tensors(folder / FITTED_COVERAGE, marked_public(fitted))
    write_tokenizer_and_tables(folder, replace(model.blueprint, tables=marked_public(tables)))
    if (folder / CARD).exists():
        logger.warning("%s is kept, so no model card is written", folder / CARD)
    else:
        write_whole(folder / CARD, card.encode())
    manifest = manifest_of(model.blueprint) | {ANCESTORS: ancestors}
    write_manifest(folder, manifest | {"checksums": checksums(ModelFolder(folder), manifest)})


def _checkpoints(source: ModelFolder, named: epath.Path, average: int) -> list[epath.Path]:
    """The step folders that the weights come from. An export has none."""
    if average < 1:
        raise InputError(f"average must be at least 1, not {average}")
    if average == 1:
        return [find_checkpoint(source.path, named)] if source.is_run else []
    if not source.is_run or named != source.path:
        raise InputError(f"to average checkpoints, give a run's workdir, not {named}")
    if len(best := list(best_scores(named))) < average:
        raise InputError(
            f"{named} has {len(best)} best checkpoint(s), too few to average {average}. "
            "train.keep_best sets how many a run keeps, of its train.validations."
        )
    return best[:average]


def _mean_params(checkpoints: Sequence[epath.Path]) -> dict[str, Any]:
    """Summed in float64, so that frozen weights come out exactly as they went in."""
    from extsum_jax.saved.checkpoints import read_params  # orbax is slow to import

    first = read_params(checkpoints[0])
    total = jax.tree.map(lambda array: array.astype(np.float64), first)
    for checkpoint in checkpoints[1:]:
        total = jax.tree.map(np.add, total, read_params(checkpoint))
    return jax.tree.map(
        lambda own, summed: (summed / len(checkpoints)).astype(own.dtype), first, total
    )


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
