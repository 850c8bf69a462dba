"""What a set of sentences is expected to score, given a forecast of the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from extsum_jax.rouge.ngrams import Ngrams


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
        levels = max(forecast.unigrams.shape[1], forecast.bigrams.shape[1])
        split = len(forecast.unigrams)
        self._worth = np.zeros((split + len(forecast.bigrams), levels + 1), np.float32)
        self._worth[:split, : forecast.unigrams.shape[1]] = _at_least(forecast.unigrams)
        self._worth[split:, : forecast.bigrams.shape[1]] = bigram_weight * _at_least(
            forecast.bigrams
        )
        inside = ~ngrams.opens
        ids = np.append(ngrams.unigram, ngrams.bigram[inside] + split)
        owner = np.append(ngrams.sentence, ngrams.sentence[inside])
        code = np.sort(owner.astype(np.int64) * len(self._worth) + ids)
        # One entry per use of an n-gram, with the number of earlier uses in the same sentence.
        self._owner, self._ids = np.divmod(code, len(self._worth))
        self._earlier = np.arange(len(code)) - np.searchsorted(code, code)
        self._lengths, self._reference_length = ngrams.lengths, max(forecast.length, 1.0)
        rates = preferences or np.zeros((2, 1))
        self._bonus, self._gap_cost = (rate * ngrams.lengths for rate in rates)

    def scores_with(self, chosen: Sequence[int]) -> tuple[float, np.ndarray]:
        """The score of `chosen`, and of `chosen` plus each other sentence: [], [sentences]."""
        member = np.zeros(len(self._lengths), bool)
        member[list(chosen)] = True
        used = np.sort(self._ids[member[self._owner]])
        hits = self._worth_at(used, np.arange(len(used)) - np.searchsorted(used, used)).sum()
        held = np.bincount(used, minlength=len(self._worth))
        worth = self._worth_at(self._ids, held[self._ids] + self._earlier)
        gains = np.bincount(self._owner, worth, len(member)).astype(np.float64, copy=False)
        unpaid = self._gap_cost[1:] * member[:-1]  # by those whose sentence before is picked
        own = self._bonus - self._gap_cost
        own[1:] += unpaid
        hits += own[member].sum()
        gains += own
        gains[:-1] += self._gap_cost[1:] * member[1:]
        length = self._lengths[member].sum() + self._reference_length
        return 2 * hits / length, 2 * (hits + gains) / (length + self._lengths)

    def _worth_at(self, ids: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        width = self._worth.shape[1]
        return self._worth.take(ids * width + np.minimum(earlier, width - 1)).astype(np.float64)


def _at_least(logits: np.ndarray) -> np.ndarray:
    """The chance of at least 1, 2, ... uses: [n-grams, levels] -> [n-grams, levels]."""
    return np.cumprod((1 + np.tanh(logits / 2)) / 2, axis=1)
