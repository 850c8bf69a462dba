"""Miller's k-means baseline, as bert-extractive-summarizer runs it at its defaults."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from extsum_jax.batching.packing import pack
from extsum_jax.document import Document
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.prediction import Prediction
from extsum_jax.selection.ranking import fill
from extsum_jax.summarizing.runner import Runner, prediction_limits, rounded_kernels
from extsum_jax.system.devices import data_mesh, replicate

_SHORTEST, _LONGEST = 40, 600  # characters; the limits themselves are left out
_SEED = 12345


class KMeans:
    """Reads each sentence alone, without [CLS] or [SEP], and averages the last layer but one."""

    def __init__(self, encoder_name: str, precision: str = "float32") -> None:
        pretrained = Pretrained(encoder_name)
        whole = pretrained.architecture
        self._shape = replace(whole, layers=max(1, whole.layers - 1))
        self.vocabulary = pretrained.vocabulary()
        self._params = rounded_kernels(replicate(pretrained.params(), data_mesh()), precision)
        encoder = Encoder(EncoderSpec(self._shape, precision))
        self._run = Runner(lambda params, batch: encoder.apply({"params": params}, batch, None))

    def __call__(self, documents: Sequence[Document]) -> list[Prediction]:
        texts = list(dict.fromkeys(text for document in documents for text in document.texts))
        vectors = dict(zip(texts, self.vectors(texts), strict=True))
        return [
            kmeans(each, np.array([vectors[text] for text in each.texts])) for each in documents
        ]

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width]"""
        (encoded,) = self.vocabulary.encode([Document.from_sentences("", texts)])
        examples = [{"tokens": np.array(e.ids or [self.vocabulary.sep], np.int32)} for e in encoded]
        batches = pack(examples, min(512, self._shape.positions), prediction_limits())
        sums = np.zeros((len(texts), self._shape.width), np.float32)
        for batch, states in zip(batches, self._run(self._params, batches), strict=True):
            real = batch["segments"] > 0
            np.add.at(sums, batch["segments"][real] - 1, states[real])
        return sums / np.array([[len(example["tokens"])] for example in examples], np.float32)


def kmeans(document: Document, vectors: np.ndarray) -> Prediction:
    """Scores are closeness to the document's mean. vectors [sentences, width]"""
    closeness = 1 / (1 + np.linalg.norm(vectors - vectors.mean(0), axis=1))
    return Prediction(closeness, None, partial(_choose, document, vectors))


def _choose(
    document: Document, vectors: np.ndarray, candidates: np.ndarray, budget: Budget
) -> list[int]:
    """Of the sentences of a usual length: the first, and the nearest to each centre of the rest."""
    texts, budget = document.texts, budget or Budget(sentences=3)
    usual = [index for index in candidates.tolist() if _SHORTEST < len(texts[index]) < _LONGEST]
    wanted = budget.sentences or 1
    if budget.words:
        words = np.mean([count_words(texts[index]) for index in usual or candidates])
        wanted = max(1, round(budget.words / max(1.0, float(words))))
    if wanted >= len(usual):  # Miller's summary would fall short of the length
        return fill(document, list(dict.fromkeys([*usual, *candidates.tolist()])), budget)
    first, *rest = usual
    nearest = _nearest_to_centres(vectors[rest], wanted - 1) if wanted > 1 else []
    return fill(document, [first, *(rest[index] for index in nearest)], budget)


def _nearest_to_centres(points: np.ndarray, clusters: int) -> list[int]:
    from sklearn import cluster  # slow to import

    chosen: list[int] = []
    for centre in cluster.KMeans(clusters, random_state=_SEED).fit(points).cluster_centers_:
        distances = np.linalg.norm(points - centre, axis=1)
        distances[chosen] = np.inf
        chosen.append(int(distances.argmin()))
    return chosen
