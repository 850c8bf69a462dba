"""A whole experiment: prepare the corpus, train or resume, and test the best checkpoint."""

from collections.abc import Mapping
from typing import Any

import jax
from etils import epath
from ml_collections import ConfigDict

from extsum_jax.corpora.configured import config_splits
from extsum_jax.corpora.splits import Splits
from extsum_jax.errors import InputError
from extsum_jax.evaluation.plots import plot_losses
from extsum_jax.evaluation.results import Evaluation
from extsum_jax.system.devices import require_platform, reuse_freed_memory
from extsum_jax.system.forks import refuse_if_forked
from extsum_jax.system.storage import Location
from extsum_jax.training.data import prepare_shard, prepare_together, prepared_folder
from extsum_jax.training.loop import optimize
from extsum_jax.training.settings import ConfigLike, resolve
from extsum_jax.training.start import Start, starting_point
from extsum_jax.training.testing import evaluate_best
from extsum_jax.training.validation import warn_if_few
from extsum_jax.training.workdir import LOSS_PLOT, checked_workdir, exclusive, resuming_point


def prepare(
    config: ConfigLike, overrides: Mapping[str, Any] | None = None, shard: tuple[int, int] = (0, 1)
) -> str | None:
    """Write shard (index, count) of the dataset. Returns its folder once all shards are there."""
    config = resolve(config, overrides)
    check_shard(*shard)
    documents = config_splits(config).train
    method = starting_point(config, documents).method
    prepared = prepare_shard(method, documents, prepared_folder(method, documents), *shard)
    return str(prepared.folder) if prepared else None


def train(
    config: ConfigLike, workdir: Location, overrides: Mapping[str, Any] | None = None
) -> Evaluation:
    """Train, or resume the run in `workdir`, and return the best checkpoint's test scores."""
    refuse_if_forked()
    reuse_freed_memory()  # before JAX starts, as it may to check the model named by `init`
    settings = resolve(config, overrides, workdir)
    require_platform(settings.runtime.platform)
    run = checked_workdir(workdir, settings)
    splits = config_splits(settings)
    with exclusive(run):
        start = fit(settings, splits, run)
        evaluation = evaluate_best(start.predictor, splits, run)
    warn_if_few(settings, splits.validation)
    return evaluation


def fit(config: ConfigDict, splits: Splits, run: epath.Path) -> Start:
    """Bring a run, which the caller has locked, to its last step. The test split is not used."""
    start = resuming_point(run, config, splits) or starting_point(config, splits.train)
    prepared = prepare_together(start.method, splits.train, run, start.prepared, start.examples)
    optimize(start, prepared, splits, run)
    if jax.process_index() == 0:
        (run / LOSS_PLOT).write_bytes(plot_losses([run]))
    return start


def check_shard(index: int, count: int) -> None:
    if not 0 <= index < count:
        raise InputError(f"shard {index}/{count} does not exist; they run from 0/N to N-1/N")
