"""The network's forecast for a document becomes a way to choose its sentences."""

import numpy as np

from extsum_jax.document import Document
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.coverage.openers import dependent_sentences
from extsum_jax.methods.coverage.queries import QueryMatch
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.selection.coverage import CoverageChooser
from extsum_jax.selection.expected_rouge import ExpectedRouge, Forecast, Preferences
from extsum_jax.selection.prediction import Prediction, choose_nothing
from extsum_jax.selection.readable import readable_sentences

_DIRECT = 0.5


class Choice:
    def __init__(
        self, blueprint: Blueprint, document: Document, ngrams: Ngrams, match: QueryMatch | None
    ) -> None:
        self._blueprint, self._document, self._ngrams = blueprint, document, ngrams
        self._is_answerable = match is None or match.bears_on_document()
        # The network leans to what summaries say, and would pass over a detail that is asked for.
        self._directness = match.directness() if match else 0.0

    def prediction(self, forecast: Forecast, scores: np.ndarray) -> Prediction:
        """scores [sentences]"""
        if not self._is_answerable:
            return Prediction(scores, choose=choose_nothing)
        settings = self._blueprint.config.selection
        dependent = dependent_sentences(self._blueprint.tables, self._ngrams)
        dependent &= self._directness < _DIRECT  # better a dangling answer than none
        bonus = settings.score_weight * scores + settings.match_weight * self._directness
        preferences = Preferences(bonus, settings.gap_cost * dependent)
        objective = ExpectedRouge(self._ngrams, forecast, settings.bigram_weight, preferences)
        scores = scores + (1 - scores) * self._directness / 2
        readable = readable_sentences(self._document)
        ranking = scores if settings.score_weight else None
        choose = CoverageChooser(self._document, objective, readable, dependent, ranking)
        return Prediction(scores, choose=choose)
