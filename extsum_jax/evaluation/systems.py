"""What an evaluation knows of each system, and of the documents that they summarized."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from extsum_jax.rouge.scoring import METRICS

AUC_TITLES = {"auc": "AUC", "token_auc": "token AUC"}
SummaryJson = dict[str, Any]


@dataclass(frozen=True)
class SystemResult:
    name: str
    scores: np.ndarray  # [documents, metrics], F1 x 100
    precision: np.ndarray  # [documents, metrics]
    recall: np.ndarray  # [documents, metrics]
    words: np.ndarray  # [documents]
    redundancy: np.ndarray  # [documents]
    metrics: dict[str, np.ndarray]  # the user's own: [documents] each
    positions: np.ndarray  # [tenths + 1], see `measures.positions`
    predictions: list[SummaryJson]  # one per case
    aucs: dict[str, float]
    origin: Mapping[str, Any]  # empty unless it is a trained model
    is_context: bool = False  # a baseline row that was added to those asked for

    @property
    def means(self) -> dict[str, float]:
        return dict(zip(METRICS, self.scores.mean(0).tolist(), strict=True))


@dataclass(frozen=True)
class Reference:
    """What one case's summaries were scored against. The document's text is not kept."""

    id: str
    title: str | None
    query: str | None
    summaries: tuple[tuple[str, ...], ...]
    words: float  # the mean over those summaries
    redundancy: float
    document_words: int
    document_sentences: int
