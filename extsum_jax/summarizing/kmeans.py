"""Miller's k-means baseline, on a pretrained encoder that is not trained further."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extsum_jax.batching.blocks import block_examples, token_stream
from extsum_jax.batching.packing import pack
from extsum_jax.document import Document
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.selection.baselines import kmeans
from extsum_jax.selection.prediction import Prediction
from extsum_jax.summarizing.runner import Runner, prediction_layout, rounded_kernels
from extsum_jax.system.devices import data_mesh, replicate


class KMeans:
    """A sentence, read alone, is the mean of its states in the last layer but one."""

    def __init__(self, encoder_name: str, precision: str = "float32") -> None:
        pretrained = Pretrained(encoder_name)
        whole = pretrained.architecture
        self._shape = replace(whole, layers=max(1, whole.layers - 1))
        self.vocabulary = pretrained.vocabulary()
        self._params = rounded_kernels(replicate(pretrained.params(), data_mesh()), precision)
        encoder = Encoder(EncoderSpec(self._shape, precision))
        self._run = Runner(lambda params, batch: encoder.apply({"params": params}, batch, None))

    def __call__(self, documents: Sequence[Document]) -> list[Prediction]:
        sentences = [sentence for each in self.vocabulary.encode(documents) for sentence in each]
        cls, sep, length = self.vocabulary.cls, self.vocabulary.sep, min(512, self._shape.positions)
        examples, owners = [], []
        for index, sentence in enumerate(sentences):
            for example in block_examples(token_stream([sentence.ids]), length, cls, sep):
                examples.append(example)
                owners.append(index)

        sums, counts = np.zeros((len(sentences), self._shape.width)), np.zeros(len(sentences))
        batches, owner = pack(examples, length, prediction_layout()), np.array(owners)
        for batch, states in zip(batches, self._run(self._params, batches), strict=True):
            real = batch["segments"] > 0
            np.add.at(sums, owner[batch["segments"][real] - 1], states[real])
            np.add.at(counts, owner[batch["segments"][real] - 1], 1)
        ends = np.cumsum([len(document.sentences) for document in documents])
        vectors = np.split(sums / np.maximum(counts, 1)[:, None], ends[:-1])
        return list(map(kmeans, documents, vectors))
