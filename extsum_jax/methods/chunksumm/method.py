"""ChunkSumm (Jaiswal, Ramirez-Orta and Milios): a probability for every token of a document."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict
from tokenizers import Encoding

from extsum_jax.batching.batches import Batch, BatchLimits, Example
from extsum_jax.batching.blocks import block_examples, document_cues, token_stream
from extsum_jax.batching.packing import unpack
from extsum_jax.config import require_choice
from extsum_jax.document import Document
from extsum_jax.encoder.network import Encoder
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Forward, group_means
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.chunksumm.network import ChunkSummNetwork, ConvolutionHead, chunksumm_loss
from extsum_jax.methods.encoded import EncodedMethod
from extsum_jax.rouge.oracle import sentence_labels
from extsum_jax.selection.prediction import Prediction, TokenScores


class ChunkSumm(EncodedMethod):
    @staticmethod
    def configure(config: ConfigDict) -> None:
        config.examples.max_tokens = 512  # per block, counting [CLS] and [SEP]
        config.examples.unit = "document"  # "document", or "sentence" to read each alone
        config.examples.cues = False  # True adds tokens' positions and counts; not in the paper
        config.labels.sentences = 0  # most sentences the oracle picks; 0 is no limit
        config.head.averaged_layers = 5  # the head reads the mean of this many last encoder layers
        # Each convolution's channels. The default has the paper's 19M parameters on BERT-base.
        config.head.widths = (1024, 1024, 256)
        config.head.kernel_size = 9  # taps of each convolution
        config.head.dilation_growth = 1  # layer i spaces its taps this ** i tokens apart

    def __init__(self, blueprint: Blueprint, dtype: Any) -> None:
        super().__init__(blueprint, dtype)
        require_choice("examples.unit", self.config.examples.unit, ("document", "sentence"))
        settings = self.config.head
        head = ConvolutionHead(
            tuple(settings.widths), settings.kernel_size, settings.dilation_growth, dtype
        )
        if head.reach > self.max_tokens:
            raise InputError(
                f"the convolutions reach {head.reach} tokens, more than one block of "
                f"{self.max_tokens}; lower head.kernel_size or head.dilation_growth"
            )
        self.network = ChunkSummNetwork(Encoder(self.spec, settings.averaged_layers), head)

    def training_examples(self, documents: Sequence[Document]) -> list[list[Example]]:
        labelled = []
        for document, sentences in zip(documents, self.vocabulary.encode(documents), strict=True):
            labels = sentence_labels(document, self.config.labels.sentences or None)
            examples = self._examples(sentences)
            for example in examples:
                example["labels"] = labels[example.pop("sentence")]
                scored = example.pop("scored")
                example["weights"] = (scored / scored.sum()).astype(np.float32)
            labelled.append(examples)
        return labelled

    def loss(self, outputs: Any, batch: Batch) -> jax.Array:
        return chunksumm_loss(outputs, batch)

    def predict(
        self, documents: Sequence[Document], forward: Forward, limits: BatchLimits
    ) -> list[Prediction]:
        encoded = self.vocabulary.encode(documents, offsets=True)
        examples = [example for sentences in encoded for example in self._examples(sentences)]
        batches = self.batches(examples, limits)
        scored = [batch["scored"] for batch in batches]
        log_probabilities = unpack(
            map(np.extract, scored, (batch["serial"] for batch in batches)),
            map(np.extract, scored, (outputs[..., 1] for outputs in forward(batches))),
        )

        predictions, start = [], 0
        for document, sentences in zip(documents, encoded, strict=True):
            owners = np.repeat(np.arange(len(sentences)), [len(tokens) for tokens in sentences])
            probabilities = np.exp(log_probabilities[start : start + len(owners)])
            offsets = np.array([span for tokens in sentences for span in tokens.offsets], np.int64)
            starts = np.array([sentence.start for sentence in document.sentences])
            tokens = TokenScores(
                probabilities, offsets.reshape(-1, 2) + starts[owners, None], owners
            )
            predictions.append(Prediction(group_means(probabilities, owners, len(starts)), tokens))
            start += len(owners)
        return predictions

    def _examples(self, sentences: Sequence[Encoding]) -> list[Example]:
        stream = token_stream([sentence.ids for sentence in sentences])
        if self.config.examples.cues:
            stream["cues"] = document_cues(stream["tokens"])
        lengths = [len(sentence) for sentence in sentences]
        ends = np.cumsum(lengths if self.config.examples.unit == "sentence" else [sum(lengths)])
        cls, sep = self.vocabulary.cls, self.vocabulary.sep
        examples = []
        for start, end in zip([0, *ends], ends, strict=False):
            part = {name: values[start:end] for name, values in stream.items()}
            examples += block_examples(part, self.max_tokens, cls, sep)
        return examples
