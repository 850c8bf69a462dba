"""Summarizes a group of cases with each system, and scores the summaries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from extsum_jax.evaluation.measures import locate, positions, redundancy, texts_of
from extsum_jax.evaluation.protocols import Case
from extsum_jax.evaluation.statistics import auc
from extsum_jax.evaluation.systems import Reference, SummaryJson, SystemResult
from extsum_jax.rouge.oracle import sentence_labels
from extsum_jax.rouge.scoring import F1, METRICS, PRECISION, RECALL
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.load import load
from extsum_jax.summarizing.summarizer import Summarizer

Ranking = tuple[np.ndarray, np.ndarray]  # scores, and the sentence that each belongs to
_SCORE_FIELDS = {"rouge": F1, "precision": PRECISION, "recall": RECALL}


@dataclass(frozen=True)
class SystemOutput:
    summaries: list[SummaryJson]  # one per case
    rankings: dict[str, list[Ranking]] = field(default_factory=dict)  # by kind of AUC, then case
    is_located: bool = True  # whether its sentences have their indices


@dataclass(frozen=True)
class GroupScores:
    """One system's scores on a group of cases."""

    summaries: list[SummaryJson]
    rouge: np.ndarray  # [cases, metrics, 3]
    positions: np.ndarray  # [tenths + 1]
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
) -> tuple[list[Reference], list[GroupScores]]:
    """Scores each output, then each baseline. It needs no model, so any process will do."""
    cases, outputs = work
    # A baseline writes as many sentences as the first system did, unless a length was given.
    matched = [
        replace(case, budget=case.budget or Budget(max(1, len(record["sentences"]))))
        for case, record in zip(cases, outputs[0].summaries, strict=True)
    ]
    positives = list(map(_positives, cases))

    @cache
    def added(name: str) -> GroupScores:
        if name == "bm25" and not any(case.document.query for case in cases):
            return added("lead")  # whose order it would give
        # Ranking fills the length even where no word of a query matches.
        strategy = "rank" if name == "bm25" else None
        made = run_system(load(name), cases if name == "oracle" else matched, strategy)
        return _scores(cases, positives, made)

    given = [_scores(cases, positives, made) for made in outputs]
    return list(map(_reference, cases)), [*given, *map(added, baselines)]


def total(
    name: str, origin: Mapping[str, Any], groups: Sequence[GroupScores], owners: np.ndarray
) -> SystemResult:
    """A document's scores are the mean over its cases. `owners` numbers each case's: [cases]."""
    _, firsts, counts = np.unique(owners, return_index=True, return_counts=True)

    def by_document(values: Sequence[Any] | np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values, firsts).T / counts).T

    areas = {
        kind: auc(*map(np.concatenate, zip(*(group.ranked[kind] for group in groups), strict=True)))
        for kind in groups[0].ranked
    }
    rouge = by_document(np.concatenate([group.rouge for group in groups]))
    summaries = [summary for group in groups for summary in group.summaries]
    return SystemResult(
        name,
        scores=rouge[..., F1],
        precision=rouge[..., PRECISION],
        recall=rouge[..., RECALL],
        words=by_document([summary["words"] for summary in summaries]),
        redundancy=by_document([summary["redundancy"] for summary in summaries]),
        metrics={
            metric: by_document([summary["metrics"][metric] for summary in summaries])
            for metric in summaries[0].get("metrics", ())
        },
        positions=np.sum([group.positions for group in groups], axis=0),
        predictions=summaries,
        aucs={kind: area for kind, area in areas.items() if area is not None},
        origin=origin,
    )


def _scores(cases: Sequence[Case], positives: list[np.ndarray], made: SystemOutput) -> GroupScores:
    rouge, places = [], []
    for case, summary in zip(cases, made.summaries, strict=True):
        if not made.is_located:
            locate(summary, case.document)
        texts = texts_of(summary)
        rouge.append(case.score(texts))
        places.append(positions(summary, len(case.document.sentences)))
        for name, column in _SCORE_FIELDS.items():
            summary[name] = dict(zip(METRICS, rouge[-1][:, column].round(4).tolist(), strict=True))
        summary["words"] = count_words(" ".join(texts))
        summary["redundancy"] = round(redundancy(texts, case.scorer.tokenizer), 4)
    ranked = {}
    for kind, rankings in made.rankings.items():
        right = [own[sentence] for own, (_, sentence) in zip(positives, rankings, strict=True)]
        ranked[kind] = np.concatenate([scores for scores, _ in rankings]), np.concatenate(right)
    return GroupScores(made.summaries, np.array(rouge), np.sum(places, axis=0), ranked)


def _reference(case: Case) -> Reference:
    document, summaries = case.document, case.references
    return Reference(
        *(document.id, document.title, document.query, summaries),
        words=sum(count_words(" ".join(each)) for each in summaries) / len(summaries),
        redundancy=float(np.mean([redundancy(each, case.scorer.tokenizer) for each in summaries])),
        document_words=count_words(" ".join(document.texts)),
        document_sentences=len(document.sentences),
    )


def _positives(case: Case) -> np.ndarray:
    """What AUC counts as right: [sentences]."""
    if case.target is None:
        return sentence_labels(case.document) >= 0.5
    return np.isin(np.arange(len(case.document.sentences)), case.target)
