"""One summary of several documents. Their order changes nothing but the order of the picks."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.selection.bm25 import bm25_scores
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.content_words import content_words
from extsum_jax.selection.prediction import Prediction
from extsum_jax.selection.ranking import by_score, distinct_sentences
from extsum_jax.selection.readable import readable_sentences
from extsum_jax.selection.relevance import relevant_parts
from extsum_jax.selection.repeats import Words, without_repeats
from extsum_jax.selection.strategies import Scored, Selector
from extsum_jax.summary import JointSummary, Summary

Score = Callable[[Iterable[Document]], Iterator[Scored]]

# Against 1 for a sentence of a document's own summary.
_UNPICKED_WORTH, _UNREADABLE_WORTH = 0.4, 0.01


def joint_summary(
    documents: Sequence[Document], score: Score, selector: Selector, budget: Budget
) -> JointSummary:
    """With a query the model reads all as one text, so that their scores compare.

    Without one it reads each alone, as it would otherwise favour whichever came first.
    """
    parts = [Summary(document, (), ()) for document in documents]
    filled = [place for place, document in enumerate(documents) if document.sentences]
    if not filled:
        return JointSummary(tuple(parts))
    if len({documents[place].query for place in filled}) > 1:
        raise InputError("these documents have different queries; give one query for them all")
    places = _reading_order(documents, filled)
    ordered = [documents[place] for place in places]
    pooled = _pooled(ordered)
    words = [frozenset(content_words(text)) for text in pooled.texts]
    if pooled.query or len(ordered) == 1:
        (scored,) = score([pooled])
    else:
        scored, longest = _merged(pooled, words, score(ordered), selector)
        selector = replace(selector, strategy="rank", default_sentences=longest)
    chosen = np.zeros(len(words), bool)
    chosen[without_repeats(scored, words, selector, budget, _candidates(scored, ordered))] = True
    for place, span in zip(places, _spans(ordered), strict=True):
        indices, scores = np.flatnonzero(chosen[span]), scored.prediction.scores[span]
        parts[place] = Summary(documents[place], tuple(indices.tolist()), tuple(scores.tolist()))
    return JointSummary(tuple(parts))


def _candidates(scored: Scored, documents: Sequence[Document]) -> np.ndarray:
    """The distinct sentences. A length is never made up from documents that miss the query."""
    distinct = distinct_sentences(scored.document, scored.prediction.scores)
    if not scored.document.query:
        return distinct
    sizes = [len(document.sentences) for document in documents]
    return distinct[np.repeat(relevant_parts(scored, _spans(documents)), sizes)[distinct]]


def _reading_order(documents: Sequence[Document], places: list[int]) -> list[int]:
    """By content, and with a query the best match first, which is where models look hardest."""
    places = sorted(places, key=lambda place: (documents[place].texts, documents[place].id))
    ordered = [documents[place] for place in places]
    if not ordered[0].query:
        return places
    scores = bm25_scores(_pooled(ordered))
    best = np.array([scores[span].max() for span in _spans(ordered)])
    return [places[index] for index in by_score(np.arange(len(places)), best)]


def _pooled(documents: Sequence[Document]) -> Document:
    if len(documents) == 1:
        return documents[0]
    shifts = accumulate((len(document.source) + 2 for document in documents), initial=0)
    sentences = tuple(
        sentence._replace(start=sentence.start + shift, end=sentence.end + shift)
        for document, shift in zip(documents, shifts, strict=False)
        for sentence in document.sentences
    )
    source = "\n\n".join(document.source for document in documents)
    return Document("together", source, sentences, query=documents[0].query)


def _spans(documents: Sequence[Document]) -> list[slice]:
    """Where each document's sentences lie among the pooled ones."""
    ends = accumulate((len(document.sentences) for document in documents), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def _merged(
    pooled: Document, words: Words, alone: Iterable[Scored], selector: Selector
) -> tuple[Scored, int]:
    """Scores for the pooled sentences, and the length of the longest document's own summary.

    Each document's best sentence counts the same, and more if other summaries use its words.
    """
    worth: list[float] = []
    summaries: Counter[str] = Counter()  # how many hold each word
    count = longest = 0
    for scored in alone:
        picks, scores = selector(scored, Budget()), scored.prediction.scores
        standing = np.where(readable_sentences(scored.document), _UNPICKED_WORTH, _UNREADABLE_WORTH)
        standing[picks] = 1
        standing *= 1 + (scores - scores.min()) / (np.ptp(scores) or 1)
        summaries.update(frozenset().union(*(words[len(worth) + pick] for pick in picks)))
        worth += (standing / standing.max()).tolist()
        count, longest = count + 1, max(longest, len(picks))
    agreement = [sum(max(summaries[w] - 1, 0) for w in own) / max(len(own), 1) for own in words]
    scores = _less_what_is_said(np.array(worth) * (1 + np.array(agreement) / count), words)
    return replace(scored, document=pooled, prediction=Prediction(scores)), longest


def _less_what_is_said(worth: np.ndarray, words: Words) -> np.ndarray:
    """Each sentence's worth, times the share of its words that no better one has: [sentences]."""
    scores, said = np.zeros(len(worth)), set[str]()
    queue = sorted((-value, index) for index, value in enumerate(worth.tolist()))
    while queue:  # a score can only fall, so only the best need be brought up to date
        _, index = heapq.heappop(queue)
        scores[index] = worth[index] * (len(words[index] - said) + 0.1) / (len(words[index]) + 1)
        if queue and scores[index] < -queue[0][0]:
            heapq.heappush(queue, (-scores[index], index))
        else:
            said |= words[index]
    return scores
