"""The end of a run: its best checkpoint is tested, beside the model that it started from."""

import logging
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from etils import epath
from jax.experimental.multihost_utils import process_allgather, sync_global_devices

from extsum_jax.config import is_public
from extsum_jax.corpora.splits import Splits
from extsum_jax.errors import InputError
from extsum_jax.evaluation.comparison import compare
from extsum_jax.evaluation.results import Evaluation
from extsum_jax.evaluation.splits import TestSet
from extsum_jax.rouge.scoring import METRICS
from extsum_jax.saved.files import FITTED_COVERAGE, TEST_SCORES, ModelFolder, write_manifest
from extsum_jax.saved.models import load_model
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.fitted_coverage import fit_coverage
from extsum_jax.summarizing.predictor import Predictor, saved_summarizer
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.devices import data_mesh, replicate
from extsum_jax.system.storage import write_tensors

logger = logging.getLogger(__name__)


def evaluate_best(predictor: Predictor, splits: Splits, run: epath.Path) -> Evaluation:
    """Fit coverage selection to a finished run's best checkpoint, test it, and save both."""
    sync_global_devices("trained")
    best, data, manifest = load_model(run), predictor.config.data, ModelFolder(run).manifest
    params, fitted = replicate(best.params, data_mesh()), best.fitted_coverage
    if not predictor.method.coverage(fitted):
        jobs = ((document, Budget()) for document in splits.validation)
        scores = [scored.scores for _, scored in predictor.summarizer(params).select(jobs)]
        fitted = fit_coverage(splits.validation, scores, is_public(predictor.config, "validation"))
    models = [replace(predictor.summarizer(params, fitted), origin=best.origin)]
    models += _init_model(manifest.get("init", ""))
    evaluation = compare(models, TestSet.named(data.test or data.train, splits.test))
    if jax.process_index() == 0:
        write_tensors(run / FITTED_COVERAGE, fitted)
        evaluation.save_in_run(run)
        write_manifest(run, manifest | {TEST_SCORES: _nameless_scores(evaluation)})
    return evaluation


def _init_model(name: str) -> list[Summarizer]:
    """Empty if there was none, or if it has gone from any host since training began."""
    if not name:
        return []
    try:
        model = load_model(name)
    except InputError as error:
        logger.warning("the table lacks the --init model: %s", error)
        model = None
    if not process_allgather(np.array(model is not None)).all() or model is None:
        return []
    summarizer = saved_summarizer(model, "float32")
    return [replace(summarizer, name=f"{summarizer.name} (init)", run=None, origin={})]


def _nameless_scores(evaluation: Evaluation) -> dict[str, Any]:
    """For the model card, which names no corpus and no run."""
    results = evaluation.to_dict()
    roles = iter(["the run's best checkpoint", "the model it started from"])
    systems = {}
    for row in results["systems"]:
        role = row["name"] if row["context"] else next(roles)
        systems[role] = {key: row[key] for key in (*METRICS, "words")}
    return {"documents": results["documents"], "systems": systems}
