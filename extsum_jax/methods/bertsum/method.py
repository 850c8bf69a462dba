"""BERTSUM (Liu, 2019), over documents of any length."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from extsum_jax.batching.batches import Batch, BatchLimits, Example
from extsum_jax.batching.chunks import add_sentence_slots, chunk_examples, long_enough
from extsum_jax.batching.packing import unpack
from extsum_jax.config import require_choice
from extsum_jax.document import Document
from extsum_jax.encoder.network import Encoder
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Forward, group_means, sigmoid
from extsum_jax.methods.bertsum.network import (
    BertsumNetwork,
    LinearHead,
    TransformerHead,
    bertsum_loss,
)
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.encoded import EncodedMethod
from extsum_jax.rouge.oracle import sentence_labels
from extsum_jax.selection.prediction import Prediction


class Bertsum(EncodedMethod):
    @staticmethod
    def configure(config: ConfigDict) -> None:
        config.examples.max_tokens = 512  # per chunk, counting each sentence's [CLS] and [SEP]
        config.examples.min_tokens = 200  # a long document's shorter chunks are not trained on
        config.labels.per_chunk = True  # False runs the oracle once over the whole document
        config.labels.sentences = 3  # most sentences the oracle picks; 0 is no limit
        config.labels.extracts = 1  # more gives soft labels, which goes beyond the paper
        config.head.kind = "linear"  # "linear", or a "transformer" over the chunk's sentences
        config.head.layers = 2  # of the transformer head
        config.head.heads = 8  # its attention heads
        config.head.feed_forward = 2048  # its feed-forward width
        config.head.dropout = 0.1  # its dropout

    def __init__(self, blueprint: Blueprint, dtype: Any) -> None:
        super().__init__(blueprint, dtype)
        settings = self.config.head
        require_choice("head.kind", settings.kind, ("linear", "transformer"))
        head: LinearHead | TransformerHead = LinearHead()
        if settings.kind == "transformer":
            if settings.heads < 1 or self.spec.architecture.width % settings.heads:
                raise InputError(f"head.heads must divide {self.spec.architecture.width}")
            head = TransformerHead(
                self.spec, settings.layers, settings.heads, settings.feed_forward, settings.dropout
            )
        self.network = BertsumNetwork(Encoder(self.spec), head)

    def training_examples(self, documents: Sequence[Document]) -> list[list[Example]]:
        return list(map(self._labelled, documents, self._chunks(documents)))

    def batches(self, examples: Sequence[Example], limits: BatchLimits) -> list[Batch]:
        return [add_sentence_slots(batch) for batch in super().batches(examples, limits)]

    def loss(self, outputs: Any, batch: Batch) -> jax.Array:
        return bertsum_loss(outputs, batch)

    def predict(
        self, documents: Sequence[Document], forward: Forward, limits: BatchLimits
    ) -> list[Prediction]:
        chunked = self._chunks(documents)
        batches = self.batches([chunk for chunks in chunked for chunk in chunks], limits)
        real = [batch["slot_segments"] > 0 for batch in batches]
        serials = [np.take_along_axis(batch["serial"], batch["slots"], 1) for batch in batches]
        logits = unpack(map(np.extract, real, serials), map(np.extract, real, forward(batches)))

        predictions, start = [], 0
        for document, chunks in zip(documents, chunked, strict=True):
            owners = np.concatenate([_sentences_of(chunk) for chunk in chunks])
            pieces = sigmoid(logits[start : start + len(owners)])
            predictions.append(Prediction(group_means(pieces, owners, len(document.sentences))))
            start += len(owners)
        return predictions

    def _chunks(self, documents: Sequence[Document]) -> list[list[Example]]:
        cls, sep = self.vocabulary.cls, self.vocabulary.sep
        return [
            chunk_examples([sentence.ids for sentence in sentences], self.max_tokens, cls, sep)
            for sentences in self.vocabulary.encode(documents)
        ]

    def _labelled(self, document: Document, chunks: list[Example]) -> list[Example]:
        settings = self.config.labels
        groups = [_sentences_of(chunk).tolist() for chunk in chunks] if settings.per_chunk else None
        labels = sentence_labels(document, settings.sentences or None, groups, settings.extracts)
        if settings.per_chunk and document.labels is None:
            # The oracle would mark much of a scrap as worth picking, whatever it says.
            sizes = list(map(self.token_count, chunks))
            chunks = list(compress(chunks, long_enough(sizes, self.config.examples.min_tokens)))
        return [
            chunk | {"labels": np.append(labels, np.float32(0))[chunk["sentence"]]}
            for chunk in chunks
        ]


def _sentences_of(chunk: Example) -> np.ndarray:
    return chunk["sentence"][chunk["sentence"] >= 0]
