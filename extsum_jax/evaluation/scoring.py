"""Summarizes a group of cases with each system, and scores the summaries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from extsum_jax.evaluation.protocols import Case
from extsum_jax.evaluation.results import SystemResult
from extsum_jax.evaluation.statistics import auc
from extsum_jax.rouge.oracle import sentence_labels
from extsum_jax.rouge.scoring import METRICS
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.load import load
from extsum_jax.summarizing.summarizer import Summarizer

SummaryJson = dict[str, Any]
Ranking = tuple[np.ndarray, np.ndarray]  # scores, and the sentence that each belongs to


@dataclass(frozen=True)
class SystemOutput:
    summaries: list[SummaryJson]  # one per case
    rankings: dict[str, list[Ranking]] = field(default_factory=dict)  # by kind of AUC, then case


@dataclass(frozen=True)
class GroupScores:
    summaries: list[SummaryJson]
    scores: np.ndarray  # [documents, metrics]
    ranked: dict[str, tuple[np.ndarray, np.ndarray]]  # by kind of AUC: scores, and which are right


def run_system(
    model: Summarizer,
    cases: Sequence[Case],
    strategy: str | None = None,
    block_trigrams: bool | None = None,
) -> SystemOutput:
    if model.baseline and strategy == "coverage":
        strategy = None
    selected = model.select(((c.document, c.budget) for c in cases), strategy, block_trigrams)
    made = SystemOutput([])
    for case, (summary, prediction) in zip(cases, selected, strict=True):
        if model.baseline == "oracle" and case.target is not None:  # it is the reference
            summary = replace(summary, indices=case.target)
        made.summaries.append(summary.to_dict())
        if model.baseline not in ("kmeans", "oracle"):  # which do not rank
            order = np.arange(len(prediction.scores))
            made.rankings.setdefault("auc", []).append((prediction.scores, order))
        if (tokens := prediction.tokens) is not None:
            ranking = tokens.probabilities, tokens.sentence
            made.rankings.setdefault("token_auc", []).append(ranking)
    return made


def score_systems(
    baselines: Sequence[str], work: tuple[list[Case], list[SystemOutput]]
) -> list[GroupScores]:
    """Scores each output, then each baseline. It needs no model, so any process will do."""
    cases, outputs = work
    # Lead and random write as many sentences as the first system did, unless a length was given.
    matched = [
        replace(case, budget=case.budget or Budget(max(1, len(record["sentences"]))))
        for case, record in zip(cases, outputs[0].summaries, strict=True)
    ]
    added = [run_system(load(name), cases if name == "oracle" else matched) for name in baselines]
    positives = list(map(_positives, cases))
    return [_scores(cases, positives, made) for made in [*outputs, *added]]


def total(name: str, origin: Mapping[str, Any], groups: Sequence[GroupScores]) -> SystemResult:
    areas = {
        kind: auc(*map(np.concatenate, zip(*(group.ranked[kind] for group in groups), strict=True)))
        for kind in groups[0].ranked
    }
    return SystemResult(
        name,
        np.concatenate([group.scores for group in groups]),
        list(chain.from_iterable(group.summaries for group in groups)),
        {kind: area for kind, area in areas.items() if area is not None},
        origin,
    )


def _scores(cases: Sequence[Case], positives: list[np.ndarray], made: SystemOutput) -> GroupScores:
    by_document: dict[int, list[np.ndarray]] = {}
    for case, record in zip(cases, made.summaries, strict=True):
        scores = case.score([sentence["text"] for sentence in record["sentences"]])
        record["rouge"] = dict(zip(METRICS, scores.round(4).tolist(), strict=True))
        by_document.setdefault(case.owner, []).append(scores)
    ranked = {}
    for kind, rankings in made.rankings.items():
        right = [own[sentence] for own, (_, sentence) in zip(positives, rankings, strict=True)]
        ranked[kind] = np.concatenate([scores for scores, _ in rankings]), np.concatenate(right)
    means = np.array([np.mean(scores, axis=0) for scores in by_document.values()])
    return GroupScores(made.summaries, means, ranked)


def _positives(case: Case) -> np.ndarray:
    """What AUC counts as right: [sentences]."""
    if case.target is None:
        return sentence_labels(case.document) >= 0.5
    return np.isin(np.arange(len(case.document.sentences)), case.target)
