"""Validation and test scores, through the same prediction path that users call."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import numpy as np
from etils import epath
from jax.experimental.multihost_utils import sync_global_devices

from extsum_jax.config import is_public
from extsum_jax.corpora.splits import Splits
from extsum_jax.document import Document, in_groups
from extsum_jax.evaluation.comparison import TestSet, compare
from extsum_jax.evaluation.plots import plot_losses
from extsum_jax.evaluation.results import Evaluation
from extsum_jax.rouge.scoring import rouge
from extsum_jax.saved.files import FITTED_COVERAGE
from extsum_jax.saved.models import load_model
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.fitted_coverage import fit_coverage
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.summarizing.runner import Runner, prediction_limits
from extsum_jax.system.devices import data_mesh, replicate, replicated
from extsum_jax.system.storage import write_tensors
from extsum_jax.training.step import Params
from extsum_jax.training.workdir import LOSS_PLOT


class Validation:
    def __init__(self, predictor: Predictor, documents: Sequence[Document]) -> None:
        self._predictor, self._documents = predictor, documents
        method = predictor.method
        self._examples = [
            [example for examples in method.training_examples(group) for example in examples]
            for group in in_groups(documents, lambda document: document)
        ]
        self._loss = Runner(
            lambda params, batch: method.loss(predictor.outputs(params, batch), batch)
        )

    def __call__(self, params: Params) -> dict[str, float]:
        method, limits = self._predictor.method, prediction_limits()
        params = jax.device_put(params, replicated(data_mesh()))  # they may be sharded
        batches = (batch for group in self._examples for batch in method.batches(group, limits))
        loss = sum(self._loss(params, batches)) / max(1, sum(map(len, self._examples)))
        jobs = ((document, Budget()) for document in self._documents)
        scores = [
            rouge(summary.document, [pick.text for pick in summary.sentences], ("rouge1", "rouge2"))
            for summary, _ in self._predictor.summarizer(params).select(jobs)
        ]
        rouge1, rouge2 = np.mean(scores, axis=0).tolist()
        return {
            "validation_loss": float(loss),
            "validation_rouge1": rouge1,
            "validation_rouge2": rouge2,
        }


def evaluate_best(predictor: Predictor, splits: Splits, run: epath.Path) -> Evaluation:
    """Fit coverage selection to a finished run's best checkpoint, test it, and save both."""
    sync_global_devices("trained")
    best, data = load_model(run), predictor.config.data
    params, fitted = replicate(best.params, data_mesh()), best.fitted_coverage
    if not predictor.method.coverage(fitted):
        jobs = ((document, Budget()) for document in splits.validation)
        scores = [scored.scores for _, scored in predictor.summarizer(params).select(jobs)]
        fitted = fit_coverage(splits.validation, scores, is_public(predictor.config, "validation"))
    summarizer = replace(predictor.summarizer(params, fitted), origin=best.origin)
    evaluation = compare([summarizer], TestSet.named(data.test or data.train, splits.test))
    if jax.process_index() == 0:
        write_tensors(run / FITTED_COVERAGE, fitted)
        (run / LOSS_PLOT).write_bytes(plot_losses([run]))
        evaluation.save_in_run(run)
    return evaluation
