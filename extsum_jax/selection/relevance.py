"""Which parts of a text, such as its sections or the documents pooled in it, bear on its query."""

from collections.abc import Sequence

import numpy as np

from extsum_jax.selection.bm25 import bm25_scores
from extsum_jax.selection.strategies import Scored

_LEAST_SHARE = 0.2  # of the best part's relevance; low, since losing an answer is the worse fault


def relevant_parts(scored: Scored, parts: Sequence[slice]) -> np.ndarray:
    """Whether each part's best sentence comes near the best of all: [parts].

    The model's scores and BM25's count alike, since each finds answers that the other misses.
    """
    relevance = np.zeros(len(parts))
    for scores in (scored.prediction.scores, bm25_scores(scored.document)):
        best = np.array([scores[part].max(initial=0) for part in parts])
        relevance += best / (best.max() or 1)
    return relevance >= _LEAST_SHARE * relevance.max()
