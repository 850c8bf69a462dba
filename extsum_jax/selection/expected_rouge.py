"""What a set of sentences is expected to score, given a forecast of the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from extsum_jax.rouge.ngrams import Ngrams, shifted


class Preferences(NamedTuple):
    """What readers want and ROUGE does not see, in hits for each word of a sentence."""

    bonus: np.ndarray  # [sentences]
    gap_cost: np.ndarray  # [sentences], paid unless the sentence before is picked too


@dataclass(frozen=True)
class Forecast:
    """What the reference will say. Level k is the logit of a (k + 1)-th use, given k of them."""

    unigrams: np.ndarray  # [unigrams, levels]
    bigrams: np.ndarray  # [bigrams, levels]
    length: float  # in words


class ExpectedRouge:
    """Expected hits are additive: the k-th use of an n-gram hits if the reference has k of it.

    The bigram that spans two sentences is left out, and F1's denominator is the same for both
    orders. With `bigram_weight` w, a set scores 2 (unigram hits + w bigram hits) / both lengths.
    """

    def __init__(
        self,
        ngrams: Ngrams,
        forecast: Forecast,
        bigram_weight: float,
        preferences: Preferences | None = None,
    ) -> None:
        split, inside = len(forecast.unigrams), ~ngrams.opens
        ids = np.concatenate([ngrams.unigram, ngrams.bigram[inside] + split])
        owner = np.concatenate([ngrams.sentence, ngrams.sentence[inside]]).astype(np.int64)
        uses = np.bincount(ids, minlength=split + len(forecast.bigrams))
        # Each n-gram has a run of slots, for the worth of its first use, its second and so on.
        # As many again stay empty: only the entries of a sentence that is picked reach those.
        self._first_slot = 2 * (uses.cumsum() - uses)
        self._worth = np.zeros(2 * len(ids))
        self._fill(forecast.unigrams, 1, uses[:split], self._first_slot[:split])
        self._fill(forecast.bigrams, bigram_weight, uses[split:], self._first_slot[split:])
        # One entry per use of an n-gram, sentence by sentence.
        code = np.sort(owner * len(uses) + ids)
        self._ids = code % len(uses)
        self._slots = self._first_slot[self._ids] + _earlier_copies(code)
        self._entries = np.bincount(owner, minlength=len(ngrams.lengths))  # [sentences]
        self._worded = self._entries.nonzero()[0]
        self._starts = (self._entries.cumsum() - self._entries)[self._worded]
        self.lengths, self.reference_length = ngrams.lengths, max(forecast.length, 1.0)
        rates = preferences or np.zeros((2, 1))
        self._bonus, self._gap_cost = (rate * ngrams.lengths for rate in rates)

    def scores_with(self, chosen: Sequence[int]) -> tuple[float, np.ndarray]:
        """The score of `chosen`, and of `chosen` plus each other sentence: [], [sentences]."""
        member = np.zeros(len(self.lengths), bool)
        member[list(chosen)] = True
        used = np.sort(self._ids[member.repeat(self._entries)])
        hits = self._worth[self._first_slot[used] + _earlier_copies(used)].sum()
        held = np.bincount(used, minlength=len(self._first_slot))
        worth = self._worth.take(self._slots + held.take(self._ids))
        gains = np.zeros(len(member))
        gains[self._worded] = np.add.reduceat(worth, self._starts)
        unpaid = self._gap_cost[1:] * member[:-1]  # by those whose sentence before is picked
        own = self._bonus - self._gap_cost
        own[1:] += unpaid
        hits += own[member].sum()
        gains += own
        gains[:-1] += self._gap_cost[1:] * member[1:]
        length = self.lengths[member].sum() + self.reference_length
        return 2 * hits / length, 2 * (hits + gains) / (length + self.lengths)

    def _fill(self, logits: np.ndarray, weight: float, uses: np.ndarray, first: np.ndarray) -> None:
        """Sets the worth of one order's slots. logits [n-grams, levels]; uses, first [n-grams]"""
        once, repeated = (uses == 1).nonzero()[0], (uses > 1).nonzero()[0]
        self._worth[first[once]] = weight * _at_least(logits[once, :1])[:, 0]  # most need no more
        chances = weight * _at_least(logits[repeated])
        row, level = (np.arange(logits.shape[1]) < uses[repeated, None]).nonzero()
        self._worth[first[repeated[row]] + level] = chances[row, level]


def _earlier_copies(ordered: np.ndarray) -> np.ndarray:
    """How many values before each one are equal to it: [n] -> [n]."""
    places = np.arange(len(ordered))
    return places - np.maximum.accumulate(places * (ordered != shifted(ordered, -1)))


def _at_least(logits: np.ndarray) -> np.ndarray:
    """The chance of at least 1, 2, ... uses: [n-grams, levels] -> [n-grams, levels]."""
    return ((1 + np.tanh(logits / 2)) / 2).cumprod(1)
