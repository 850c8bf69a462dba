"""What a model says about a document, before any sentence is chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from extsum_jax.document import Document
from extsum_jax.selection.budget import Budget


class TokenScores(NamedTuple):
    probabilities: np.ndarray  # [tokens]
    spans: np.ndarray  # [tokens, 2], offsets into the source
    sentence: np.ndarray  # [tokens], the index of each token's sentence


class Chooser(Protocol):
    """Picks a set of sentences jointly, where ranking them one by one would not do."""

    def __call__(self, candidates: np.ndarray, budget: Budget) -> list[int]:
        """Some of `candidates`, the indices of the distinct sentences, in any order."""


def choose_nothing(candidates: np.ndarray, budget: Budget) -> list[int]:
    """The chooser of a document in which nothing bears on the query."""
    return []


@dataclass(frozen=True)
class Prediction:
    scores: np.ndarray  # [sentences], higher is better
    tokens: TokenScores | None = None
    choose: Chooser | None = None


Predict = Callable[[Sequence[Document]], list[Prediction]]
CoverageSelection = Callable[[Document, Prediction], Chooser | None]
