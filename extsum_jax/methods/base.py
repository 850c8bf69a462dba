"""What the training loop and the summarizer need from a family of models."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import numpy as np
from ml_collections import ConfigDict

from extsum_jax.batching.batches import Batch, BatchLimits, Example, PreparedDocument
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.selection.fitted_coverage import fitted_chooser
from extsum_jax.selection.prediction import CoverageSelection, Prediction

# Runs the network on each batch without dropout, and returns its outputs as NumPy arrays.
Forward = Callable[[Iterable[Batch]], Iterable[Any]]


class Method(ABC):
    """`network(batch, seed)` takes a uint32 seed when training, and None otherwise.

    Its parameters sit under "head" and, if it has one, "encoder".
    """

    network: nn.Module

    def __init__(self, blueprint: Blueprint, dtype: Any) -> None:
        self.blueprint = blueprint
        self.config = blueprint.config
        self.dtype = dtype  # of matrix products

    @staticmethod
    @abstractmethod
    def configure(config: ConfigDict) -> None:
        """Fill in `config.head` and `config.labels`, and change whatever else the family needs."""

    @staticmethod
    def fit_tables(config: ConfigDict, documents: Iterable[Document]) -> dict[str, np.ndarray]:
        """Statistics counted on the training corpus before its examples are made."""
        return {}

    @staticmethod
    def inherit_tables(
        config: ConfigDict, tables: dict[str, np.ndarray], documents: Iterable[Document]
    ) -> dict[str, np.ndarray]:
        """The tables with which a trained model, whose own are given, is fine-tuned on a corpus."""
        return tables

    @staticmethod
    def without_private_text(
        config: ConfigDict, tables: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """The tables to export when the corpus is not known to be public."""
        raise InputError(
            f"the tables of {config.method} were counted on its corpus, and may give it away. "
            "If the corpus is public, give --public-corpus."
        )

    @property
    def takes_queries(self) -> bool:
        """Whether the model reads `Document.query`."""
        return False

    @abstractmethod
    def training_examples(self, documents: Sequence[Document]) -> list[list[Example]]:
        """The labelled examples of each document."""

    def preparing_weights(self) -> bytes:
        """A checksum of the weights of any network that `training_examples` runs."""
        return b""

    def prepared_documents(self, placed: Sequence[tuple[int, Document]]) -> list[PreparedDocument]:
        """What the prepared dataset holds for documents at these places in the corpus."""
        examples = self.training_examples([document for _, document in placed])
        return [(place, each.id, own) for (place, each), own in zip(placed, examples, strict=True)]

    @abstractmethod
    def token_count(self, example: Example) -> int:
        """The example's length, for the throughput shown."""

    @abstractmethod
    def batches(self, examples: Sequence[Example], limits: BatchLimits) -> list[Batch]:
        """One step's examples in as few fixed-shape batches as the limits allow."""

    def with_shapes_of(
        self, limits: BatchLimits, first_steps: Iterable[Sequence[Example]]
    ) -> BatchLimits:
        """Limits that hold later steps to the shapes of these, to spare compiling."""
        return limits

    def filled_rows(self, examples: Sequence[Example], batches: Sequence[Batch]) -> int:
        """How many of the batches' rows are not padding."""
        return len(examples)

    @abstractmethod
    def loss(self, outputs: Any, batch: Batch) -> jax.Array:
        """The sum of the losses of the batch's real examples: []."""

    @abstractmethod
    def predict(
        self, documents: Sequence[Document], forward: Forward, limits: BatchLimits
    ) -> list[Prediction]:
        """Score every sentence of each document."""

    def coverage(self, fitted: dict[str, np.ndarray]) -> CoverageSelection | None:
        """The model's coverage selection. Most need tables fitted after training."""
        return partial(fitted_chooser, fitted) if fitted else None


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))


def group_means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The mean of each of `count` groups, or 0 if it is empty: [values], [values] -> [count]."""
    sizes = np.bincount(groups, minlength=count)
    return np.bincount(groups, values, minlength=count) / np.maximum(sizes, 1)
