"""Picking sentences in order of score."""

from collections.abc import Iterable, Sequence

import numpy as np

from extsum_jax.document import Document, single_spaced
from extsum_jax.rouge.words import WordTokenizer, count_words
from extsum_jax.selection.budget import Budget


def by_score(candidates: np.ndarray, scores: np.ndarray) -> list[int]:
    """Best first; of equals, the earlier."""
    return candidates[np.argsort(-scores[candidates], kind="stable")].tolist()


def distinct_sentences(document: Document, scores: np.ndarray) -> np.ndarray:
    """The index of each sentence's best-scoring copy, ignoring case and spacing: [distinct]."""
    best: dict[str, int] = {}
    for index in by_score(np.arange(len(scores)), scores):
        best.setdefault(single_spaced(document.sentences[index].text).casefold(), index)
    return np.sort(np.fromiter(best.values(), np.intp))


def fill(document: Document, ranked: Sequence[int], budget: Budget) -> list[int]:
    """The first of `ranked` that the budget allows, and at least one."""
    if budget.words is None:
        return list(ranked[: budget.sentence_count(len(ranked))])
    chosen, room = [], budget.words
    for index in ranked:
        length = count_words(document.sentences[index].text)
        if length <= room:
            chosen.append(index)
            room -= length
        # Squeezing far worse sentences into the last few words would only add scraps.
        elif room < budget.words / 5:
            break
    return chosen or list(ranked[:1])


def split_repeats(document: Document, ranked: Iterable[int]) -> tuple[list[int], list[int]]:
    """Trigram blocking: the novel sentences, and those that repeat a trigram of a better one."""
    tokenize = WordTokenizer(stem=False, any_script=True).tokenize
    seen: set[tuple[str, ...]] = set()
    novel, blocked = [], []
    for index in ranked:
        words = tokenize(document.sentences[index].text)
        trigrams = set(zip(words, words[1:], words[2:], strict=False))
        if trigrams & seen:
            blocked.append(index)
        else:
            novel.append(index)
            seen |= trigrams
    return novel, blocked
