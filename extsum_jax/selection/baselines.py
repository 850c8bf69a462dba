"""Models that need no training."""

import zlib
from collections import Counter
from collections.abc import Callable

import numpy as np

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.rouge.oracle import Oracle
from extsum_jax.rouge.words import tokenizer_for
from extsum_jax.selection.bm25 import bm25
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.prediction import Prediction
from extsum_jax.selection.ranking import fill

_DAMPING = 0.85
_POWER_STEPS = 50


def lead(document: Document) -> Prediction:
    return Prediction(1 / np.arange(1, len(document.sentences) + 1))


def random(document: Document) -> Prediction:
    """Seeded by the text, so that a document's draw does not depend on its neighbours."""
    seed = zlib.crc32(" ".join(document.texts).encode(errors="replace"))
    return Prediction(np.random.default_rng(seed).random(len(document.sentences)))


def oracle(document: Document) -> Prediction:
    """Reads the references. It stops when ROUGE stops rising, so a length is only a cap."""
    if not document.references:
        raise InputError(f"{document.id}: the oracle needs a reference summary")
    greedy = Oracle(document)

    def choose(candidates: np.ndarray, budget: Budget) -> list[int]:
        extract = greedy.extract(budget.sentences, candidates.tolist())
        return fill(document, extract or candidates[:1].tolist(), budget)

    return Prediction(greedy.scores_with([], np.arange(len(document.sentences))) / 2, None, choose)


def lexrank(document: Document) -> Prediction:
    """Continuous LexRank (Erkan and Radev, 2004), without building the similarity matrix."""
    from scipy import sparse

    tokenize = tokenizer_for(document).tokenize
    ids: dict[str, int] = {}
    counts = Counter(
        (row, ids.setdefault(word, len(ids)))
        for row, text in enumerate(document.texts)
        for word in tokenize(text)
    )
    size = len(document.sentences)
    rows, columns = np.array(list(counts), np.intp).reshape(-1, 2).T
    weights = np.array(list(counts.values())) * np.log((size + 1) / np.bincount(columns))[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    vectors = sparse.csr_array((weights, (rows, columns)), shape=(size, len(ids)))
    degrees = np.maximum(vectors @ vectors.sum(0), 1e-12)
    rank = np.full(size, 1 / size)
    for _ in range(_POWER_STEPS):
        rank = (1 - _DAMPING) / size + _DAMPING * (vectors @ (vectors.T @ (rank / degrees)))
    return Prediction(rank / rank.max())


BASELINES: dict[str, Callable[[Document], Prediction]] = {
    "lead": lead,
    "random": random,
    "oracle": oracle,
    "lexrank": lexrank,
    "bm25": bm25,
}
