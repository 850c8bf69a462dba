"""The baseline for queries: Okapi BM25 over a document's sentences, with Anserini's settings."""

from collections import Counter

import numpy as np

from extsum_jax.document import Document
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.content_words import content_words
from extsum_jax.selection.prediction import Prediction
from extsum_jax.selection.ranking import by_score, fill

_K1, _B = 0.9, 0.4
_DEFAULT_SENTENCES = 3


def bm25(document: Document) -> Prediction:
    """Chooses nothing if no sentence has a word of the query. With no query, it is lead."""
    scores = bm25_scores(document)

    def choose(candidates: np.ndarray, budget: Budget) -> list[int]:
        ranked = by_score(candidates, scores)
        matches = [index for index in ranked if scores[index]] if document.query else ranked
        return (
            fill(document, ranked, budget) if budget and matches else matches[:_DEFAULT_SENTENCES]
        )

    return Prediction(scores, choose=choose)


def bm25_scores(document: Document) -> np.ndarray:
    """A sentence's heading and speaker count as its words: [sentences]."""
    sentences = [
        Counter(content_words(f"{each.section or ''} {each.attribution}{each.text}"))
        for each in document.sentences
    ]
    lengths = np.array([words.total() for words in sentences])
    saturation = _K1 * (1 - _B + _B * lengths / max(lengths.mean(), 1))
    asked = Counter(content_words(document.query or ""))
    holders: dict[str, list[tuple[int, int]]] = {}
    for index, words in enumerate(sentences):
        for word in filter(asked.__contains__, words):
            holders.setdefault(word, []).append((index, words[word]))
    scores = np.zeros(len(sentences))
    for word, found in holders.items():
        indices, counts = np.array(found).T
        idf = np.log1p((len(sentences) - len(found) + 0.5) / (len(found) + 0.5))
        scores[indices] += asked[word] * idf * counts * (_K1 + 1) / (counts + saturation[indices])
    return scores
