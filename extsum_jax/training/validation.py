"""Validation scores, through the same prediction path that users call."""

import logging
from collections.abc import Sequence
from itertools import chain

import jax
import numpy as np
from ml_collections import ConfigDict

from extsum_jax.document import Document, in_groups
from extsum_jax.rouge.scoring import rouge
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.summarizing.runner import Runner, prediction_limits
from extsum_jax.summary import Summary
from extsum_jax.system.devices import data_mesh, replicated
from extsum_jax.training.step import Params

logger = logging.getLogger(__name__)
_SAMPLES = 4
_ENOUGH = 50  # documents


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

    def __call__(self, params: Params) -> tuple[dict[str, float], list[Summary]]:
        """The scores, and the summaries of a few documents, always the same ones."""
        method, limits = self._predictor.method, prediction_limits()
        params = jax.device_put(params, replicated(data_mesh()))  # they may be sharded
        batches = (batch for group in self._examples for batch in method.batches(group, limits))
        loss = sum(self._loss(params, batches)) / max(1, sum(map(len, self._examples)))
        jobs = ((document, Budget()) for document in self._documents)
        summaries = [summary for summary, _ in self._predictor.summarizer(params).select(jobs)]
        texts = [[pick.text for pick in summary.sentences] for summary in summaries]
        scores = [
            rouge(summary.document, picks, ("rouge1", "rouge2"))
            for summary, picks in zip(summaries, texts, strict=True)
        ]
        rouge1, rouge2 = np.mean(scores, axis=0).tolist()
        metrics = {
            "validation_loss": float(loss),
            "validation_rouge1": rouge1,
            "validation_rouge2": rouge2,
            "validation_words": sum(map(count_words, chain(*texts))) / len(texts),
        }
        return metrics, summaries[:: -(-len(summaries) // _SAMPLES)]


def warn_if_few(config: ConfigDict, documents: Sequence[Document], is_sweep: bool = False) -> None:
    """Warn if checkpoints, or a sweep's runs, are chosen by a split that cannot tell them apart."""
    if len(documents) < _ENOUGH and (is_sweep or config.train.validations > 1 or config.init):
        logger.warning(
            "the validation split has only %d document(s), so chance may decide which %s looks "
            "best. Give it at least %d, with --validation or data.shares.",
            *(len(documents), "setting" if is_sweep else "checkpoint", _ENOUGH),
        )
