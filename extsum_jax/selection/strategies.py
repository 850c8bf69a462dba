"""The ways in which a model's scores become a choice of sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np

from extsum_jax.batching.chunks import chunk_ranges
from extsum_jax.config import require_choice
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.prediction import CoverageSelection, Predict, Prediction
from extsum_jax.selection.ranking import by_score, distinct_sentences, fill, split_repeats

_CHUNK_SUMMARY = 3  # sentences, as many as the oracle labels in a chunk


@dataclass(frozen=True)
class Selector:
    """A model's settings for choosing sentences. Calling it applies its strategy."""

    # The model's coverage selection for a document; None if it has none.
    coverage: CoverageSelection | None = None
    strategy: str | None = None  # None leaves it to the model, over the whole text
    default_sentences: int = 3
    sentences_per_chunk: int = 1
    block_trigrams: bool = False
    max_tokens: int = 512

    def with_options(self, strategy: str | None, block_trigrams: bool | None) -> Self:
        """These settings, changed by what a user has asked for."""
        if strategy is not None:
            require_choice("strategy", strategy, STRATEGIES)
        if strategy == "coverage" and self.coverage is None:
            raise InputError(
                "this model has no coverage selection, which is fitted to a run's best "
                "checkpoint when training ends. Choose another strategy."
            )
        if block_trigrams is None:  # coverage avoids repeats by itself
            block_trigrams = self.block_trigrams and strategy != "coverage"
        return replace(self, strategy=strategy or self.strategy, block_trigrams=block_trigrams)

    def __call__(
        self, scored: "Scored", budget: Budget, candidates: np.ndarray | None = None
    ) -> list[int]:
        """The chosen sentences, in document order; none if nothing bears on the query."""
        if candidates is None:
            candidates = distinct_sentences(scored.document, scored.prediction.scores)
        if budget.ratio is not None:  # of the whole document, however a strategy narrows it
            budget = Budget(sentences=budget.sentence_count(len(candidates)))
        strategy = STRATEGIES[self.strategy] if self.strategy else models_own
        return sorted(map(int, strategy(self, scored, candidates, budget)))


@dataclass(frozen=True)
class Scored:
    """A document, a model's prediction for it, and the means to cut it up and ask again."""

    document: Document
    prediction: Prediction
    predict: Predict
    token_lengths: Callable[[Document], Sequence[int]]


def rank(selector: Selector, scored: Scored, candidates: np.ndarray, budget: Budget) -> list[int]:
    """The best scores."""
    ranked = by_score(candidates, scored.prediction.scores)
    if selector.block_trigrams:
        novel, repeats = split_repeats(scored.document, ranked)
        ranked = novel + repeats
    return fill(scored.document, ranked, budget or Budget(sentences=selector.default_sentences))


def models_own(
    selector: Selector, scored: Scored, candidates: np.ndarray, budget: Budget
) -> list[int]:
    """The set that the prediction's chooser picks, or else the best scores."""
    choose = scored.prediction.choose
    if choose is None:
        return rank(selector, scored, candidates, budget)
    chosen = choose(candidates, budget)
    while chosen and selector.block_trigrams:
        ranked = by_score(np.array(chosen), scored.prediction.scores)
        repeats = split_repeats(scored.document, ranked)[1]
        candidates = np.setdiff1d(candidates, repeats)
        if not repeats or not _is_enough(scored.document, candidates.tolist(), budget):
            break
        chosen = choose(candidates, budget)
    return chosen


def coverage(
    selector: Selector, scored: Scored, candidates: np.ndarray, budget: Budget
) -> list[int]:
    """The set with the highest expected ROUGE."""
    assert selector.coverage
    choose = selector.coverage(scored.document, scored.prediction)
    covered = replace(scored, prediction=replace(scored.prediction, choose=choose))
    return models_own(selector, covered, candidates, budget)


def take_n_sents(
    selector: Selector, scored: Scored, candidates: np.ndarray, budget: Budget
) -> list[int]:
    """The best of each chunk's best N, with N raised if they are too few for the budget."""
    budget = budget or Budget(sentences=selector.default_sentences)
    chunks = _chunks(scored.token_lengths(scored.document), selector.max_tokens, candidates)
    for each in count(selector.sentences_per_chunk):
        pool = [i for chunk in chunks for i in by_score(chunk, scored.prediction.scores)[:each]]
        if len(pool) == len(candidates) or _is_enough(scored.document, pool, budget):
            break
    return models_own(selector, scored, np.sort(pool), budget)


def sum_of_sums(
    selector: Selector, scored: Scored, candidates: np.ndarray, budget: Budget
) -> list[int]:
    """Replace the text by its chunks' summaries until it is one chunk, then summarize that.

    It stops sooner if another round would leave too little for the budget, or change nothing.
    """
    budget = budget or Budget(sentences=selector.default_sentences)
    lengths = np.array(scored.token_lengths(scored.document))
    originals = np.arange(len(lengths))
    while len(chunks := _chunks(lengths[originals].tolist(), selector.max_tokens, candidates)) > 1:
        # Chunks of a few long sentences must still shrink.
        size = Budget(sentences=max(1, min(_CHUNK_SUMMARY, max(map(len, chunks)) - 1)))
        kept = sorted(i for chunk in chunks for i in models_own(selector, scored, chunk, size))
        if len(kept) == len(candidates) or not _is_enough(scored.document, kept, budget):
            break
        shorter, originals = scored.document.keep(kept), originals[kept]
        scored = replace(scored, document=shorter, prediction=scored.predict([shorter])[0])
        candidates = np.arange(len(kept))
    return originals[models_own(selector, scored, candidates, budget)].tolist()


# Each picks among `candidates`, the indices of the distinct sentences, in any order.
STRATEGIES = {each.__name__: each for each in (rank, coverage, take_n_sents, sum_of_sums)}


def _chunks(lengths: Sequence[int], max_tokens: int, candidates: np.ndarray) -> list[np.ndarray]:
    starts = [chunk.start for chunk in chunk_ranges(lengths, max_tokens)]
    parts = np.split(candidates, np.searchsorted(candidates, starts))
    return [part for part in parts if len(part)]


def _is_enough(document: Document, indices: Sequence[int], budget: Budget) -> bool:
    if budget.words is not None:
        return sum(count_words(document.sentences[i].text) for i in indices) >= budget.words
    return len(indices) >= (budget.sentences or 1)
