"""Reported ROUGE, counted by rouge-score-rs. Tests hold each score equal to rouge-score's."""

from collections.abc import Sequence

import numpy as np
from rouge_score_rs.rouge_scorer import RougeScorer

from extsum_jax.document import Document
from extsum_jax.rouge.words import tokenizer_for

METRIC_TITLES = {"rouge1": "R-1", "rouge2": "R-2", "rougeL": "R-L", "rougeLsum": "R-Lsum"}
METRICS = tuple(METRIC_TITLES)
PRECISION, RECALL, F1 = range(3)


class Scorer:
    """Scores summaries against one document's references."""

    def __init__(
        self, document: Document, metrics: Sequence[str] = METRICS, stem: bool = True
    ) -> None:
        self.tokenizer = tokenizer_for(document, stem)
        # For English the library's own tokenizer gives the same words, without leaving Rust.
        tokenizer = self.tokenizer if self.tokenizer.any_script else None
        self._scorer = RougeScorer(metrics, stem, tokenizer=tokenizer)
        self._references = list(map(_one_per_line, document.references))

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        """Precision, recall and F1 x 100, each the mean over the references: [metrics, 3]."""
        summary = _one_per_line(sentences)
        scores = [self._scorer.score(reference, summary) for reference in self._references]
        numbers = [number for each in scores for score in each.values() for number in score]
        return np.array(numbers).reshape(len(scores), -1, 3).sum(0) * (100 / len(scores))


def rouge(
    document: Document,
    prediction: Sequence[str],
    metrics: Sequence[str] = METRICS,
    stem: bool = True,
) -> np.ndarray:
    """F1 x 100 of the predicted sentences, averaged over the document's references: [metrics]."""
    return Scorer(document, metrics, stem)(prediction)[:, F1]


def _one_per_line(sentences: Sequence[str]) -> str:
    """R-Lsum takes each line for a sentence."""
    return "\n".join([sentence.replace("\n", " ") for sentence in sentences])
