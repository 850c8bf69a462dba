"""What the coverage head is told of a query. Without one, all of it is zero."""

import numpy as np

from extsum_jax.document import Document
from extsum_jax.methods.coverage.queries import QueryMatch, of_largest
from extsum_jax.methods.coverage.word_vectors import HEAD_WIDTH
from extsum_jax.rouge.ngrams import Ngrams

Columns = dict[str, np.ndarray]
_WIDTHS = (6, 3, 13 + HEAD_WIDTH)  # of unigrams, bigrams and sentences


def query_columns(
    document: Document, ngrams: Ngrams, match: QueryMatch | None, rarity: np.ndarray
) -> list[Columns]:
    """For unigrams, bigrams and sentences. rarity [unigrams]"""
    sizes = len(ngrams.stems), len(ngrams.pairs), len(ngrams.lengths)
    if match is None:
        shapes = zip(sizes, _WIDTHS, strict=True)
        return [{"query": np.zeros(shape, np.float16)} for shape in shapes]
    scores = match.sentence_scores()
    in_query = ngrams.counts_in([document.query or ""])[:2]
    unigrams, bigrams = (
        {
            "in_query": 2.0 * (held > 0),
            **{
                f"in_best_{name}": np.log1p(
                    4 * np.bincount(ids, (scores[name] ** 4)[ngrams.sentence], count)
                )
                for name in ("sentence", "around")
            },
        }
        for (ids, count), held in zip(ngrams.occurrences, in_query, strict=True)
    )
    unigrams["has_query"] = np.ones(len(rarity))
    unigrams["query_match"] = 3 * (match.matches * of_largest(match.weights)).max(1)
    unigrams["query_cosine"] = 4 * match.cosines

    cosine = ngrams.sentence_means((match.cosines * rarity)[ngrams.unigram])
    cosine *= np.sqrt(ngrams.lengths)
    found = match.weights @ match.matches.max(0) / (match.weights.sum() + 1e-6)
    # Sentences that tie share the worse rank.
    ranks = np.searchsorted(np.sort(-scores["sentence"]), -scores["sentence"], "right")
    size = len(document.sentences)
    sentences = {
        "has_query": np.ones(size),
        "log_query_words": np.full(size, np.log1p(min(len(match.query.unigram), 40)) / 2),
        "query_found": np.full(size, 2 * found),
        "query_cosine": np.clip((cosine - cosine.mean()) / (cosine.std() + 0.01), -4, 4),
        "query_rank": 2 / np.sqrt(ranks),
        "speaker_in_query": 2 * match.speakers.max(1),
        **{f"query_{name}": 2 * values for name, values in scores.items()},
        "query_meaning": np.tile(4 * match.meaning[:HEAD_WIDTH], (size, 1)),
    }
    return [unigrams, bigrams, sentences]
