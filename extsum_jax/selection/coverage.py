"""Choose the set of sentences with the highest expected ROUGE-1 + ROUGE-2 F1."""

from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from extsum_jax.document import Document
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.expected_rouge import ExpectedRouge

# Past this many picks a step adds several sentences and nothing is swapped, so that the number of
# passes over the document grows only with the logarithm of the summary's length.
_EXACT_PICKS = 32
_SWAP_ROUNDS = 2
_OPENING_ROUNDS = 6
_TIE = 1e-9
# Far past the forecast's length, F1 prefers whatever is shortest, so scores choose the rest.
_COVERED_LENGTHS, _FEWEST_COVERED_WORDS = 2, 200


@dataclass(frozen=True)
class _Limit:
    costs: np.ndarray  # [sentences]
    total: int
    must_fill: bool = True  # otherwise the summary ends when its score stops rising

    def room(self, chosen: list[int]) -> int:
        return self.total - self.costs[chosen].sum()

    def affordable(self, pool: np.ndarray, chosen: list[int]) -> np.ndarray:
        fits = self.costs <= self.room(chosen)
        fits[chosen] = False
        return pool[fits[pool]]


@dataclass(frozen=True)
class CoverageChooser:
    """A `Chooser`: adds the best sentence until none helps or the budget is spent, then swaps."""

    document: Document
    objective: ExpectedRouge
    readable: np.ndarray  # [sentences]; the others are picked only when the budget forces it
    dependent: np.ndarray  # [sentences]; these need the one before, so no summary opens with them
    scores: np.ndarray | None = None  # [sentences]; if given, they fill a long budget

    def __call__(self, candidates: np.ndarray, budget: Budget) -> list[int]:
        candidates = np.asarray(candidates, np.intp)
        if not len(candidates):
            return []
        chosen = self._best(candidates, budget)
        for _ in range(_OPENING_ROUNDS):
            opening = list(takewhile(self.dependent.__getitem__, sorted(chosen)))
            if not opening or len(rest := np.setdiff1d(candidates, opening)) < len(chosen):
                break
            options, before = [self._best(rest, budget)], opening[0] - 1
            if not budget and before in candidates and self.readable[before]:
                options.append([before, *chosen])
            chosen = max(options, key=lambda picks: self.objective.scores_with(picks)[0])
            candidates = rest
        return chosen

    def _best(self, candidates: np.ndarray, budget: Budget) -> list[int]:
        good = candidates[self.readable[candidates]]
        pool = good if len(good) else candidates
        ones = np.ones(len(self.readable), int)
        if (count := budget.sentence_count(len(candidates))) is not None:
            if count > len(pool) and self.scores is None:
                return self._grow(pool.tolist(), candidates, _Limit(ones, count))
            return self._fill(pool, candidates, _Limit(ones, count))
        if budget.words is not None:
            words = np.array([count_words(text) for text in self.document.texts])
            limit = _Limit(words, budget.words)
            fitting = self._fill(pool, pool, limit) or self._search(candidates, limit)
            return fitting or self._search(pool, _Limit(ones, 1))
        # More than half of a very short text would be no summary of it.
        return self._search(pool, _Limit(ones, max(1, len(candidates) // 2), must_fill=False))

    def _fill(self, pool: np.ndarray, candidates: np.ndarray, limit: _Limit) -> list[int]:
        """Covers the forecast from `pool`, then spends what is left on the best `candidates`."""
        if self.scores is None:
            return self._search(pool, limit)
        words = max(_COVERED_LENGTHS * self.objective.reference_length, _FEWEST_COVERED_WORDS)
        rate = limit.costs[pool].sum() / max(self.objective.lengths[pool].sum(), 1)
        chosen = self._search(pool, replace(limit, total=min(limit.total, 1 + int(words * rate))))
        rest, room = limit.affordable(candidates, chosen), limit.room(chosen)
        for index in rest[np.lexsort((-self.scores[rest], ~self.readable[rest]))].tolist():
            if limit.costs[index] <= room:
                chosen.append(index)
                room -= limit.costs[index]
        return chosen

    def _search(self, pool: np.ndarray, limit: _Limit) -> list[int]:
        # A swap may leave room for one more.
        return self._grow(self._swap(self._grow([], pool, limit), pool, limit), pool, limit)

    def _grow(self, chosen: list[int], pool: np.ndarray, limit: _Limit) -> list[int]:
        while len(options := limit.affordable(pool, chosen)):
            score, scores = self.objective.scores_with(chosen)
            if chosen and not limit.must_fill:
                options = options[scores[options] > score + _TIE]
                if not len(options):
                    break
            step = 1 if len(chosen) < _EXACT_PICKS else len(chosen) // 16
            best = options[np.argsort(-scores[options], kind="stable")[:step]]
            chosen = [*chosen, *best[np.cumsum(limit.costs[best]) <= limit.room(chosen)].tolist()]
        return chosen

    def _swap(self, chosen: list[int], pool: np.ndarray, limit: _Limit) -> list[int]:
        """Replace each pick by the best sentence given the rest or, where allowed, by none."""
        for _ in range(_SWAP_ROUNDS if len(chosen) <= _EXACT_PICKS else 0):
            before = set(chosen)
            for pick in list(chosen):
                rest = [index for index in chosen if index != pick]
                options = limit.affordable(pool, rest)
                score, scores = self.objective.scores_with(rest)
                best = int(options[scores[options].argmax()])
                if rest and not limit.must_fill and score > scores[best] + _TIE:
                    chosen = rest
                elif scores[best] > scores[pick] + _TIE:
                    chosen = [*rest, best]
            if set(chosen) == before:
                break
        return chosen
