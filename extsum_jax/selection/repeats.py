"""Keeps two sentences that say the same, in nearly the same words, out of one summary."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from extsum_jax.selection.budget import Budget
from extsum_jax.selection.ranking import by_score
from extsum_jax.selection.strategies import Scored, Selector

Words = Sequence[frozenset[str]]  # each sentence's content words

_NEW_SHARE = 0.2  # a sentence with no more new words than this, and no new number, is a repeat


def without_repeats(
    scored: Scored, words: Words, selector: Selector, budget: Budget, candidates: np.ndarray
) -> list[int]:
    """The selector's picks, chosen again until none says what another does."""
    if budget.ratio is not None:
        budget = Budget(sentences=budget.sentence_count(len(candidates)))
    while True:
        chosen = selector(scored, budget, candidates)
        said, kept = _Said(), []
        ranked = by_score(np.array(chosen, np.intp), scored.prediction.scores)
        for index in sorted(ranked, key=lambda index: -len(words[index])):
            if words[index] not in said:
                said.add(words[index])
                kept.append(index)
        if len(kept) == len(chosen):
            return chosen
        candidates = np.union1d(kept, [i for i in candidates if words[i] not in said]).astype(int)


class _Said:
    """Sentences, as sets of words. It contains any that nearly repeats one of them."""

    def __init__(self) -> None:
        self._holders: defaultdict[str, list[frozenset[str]]] = defaultdict(list)

    def add(self, words: frozenset[str]) -> None:
        for word in words:
            self._holders[word].append(words)

    def __contains__(self, words: frozenset[str]) -> bool:
        spare = int(_NEW_SHARE * len(words))
        # What it repeats must hold one of any `spare + 1` of its words.
        rarest = sorted(words, key=lambda word: len(self._holders[word]))[: spare + 1]
        differences = (words - other for word in rarest for other in self._holders[word])
        return any(len(new) <= spare and all(map(str.isalpha, new)) for new in differences)
