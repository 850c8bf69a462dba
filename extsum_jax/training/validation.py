"""Validation loss and ROUGE, through the same prediction path that users call."""

from collections.abc import Sequence

import jax
import numpy as np

from extsum_jax.document import Document, in_groups
from extsum_jax.rouge.scoring import rouge
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.summarizing.runner import Runner, prediction_layout
from extsum_jax.system.devices import data_mesh, replicated
from extsum_jax.training.step import Params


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
        method, layout = self._predictor.method, prediction_layout()
        params = jax.device_put(params, replicated(data_mesh()))  # they may be sharded
        batches = (batch for group in self._examples for batch in method.batches(group, layout))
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
