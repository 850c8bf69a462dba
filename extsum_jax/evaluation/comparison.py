"""Scores models, prediction files and baselines on one test set."""

import hashlib
import logging
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from etils import epath
from tqdm import tqdm

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.config import DEFAULT_ENCODER, require_choice
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.document import in_groups
from extsum_jax.errors import InputError
from extsum_jax.evaluation.measures import Metric, check_metrics, measure
from extsum_jax.evaluation.models import Model, load_models
from extsum_jax.evaluation.prediction_files import PredictionsFile
from extsum_jax.evaluation.protocols import PROTOCOLS, Case, as_chunks, make_cases
from extsum_jax.evaluation.results import (
    PAGE_FILE,
    Evaluation,
    Setting,
    results_folder,
    saved_names,
)
from extsum_jax.evaluation.scoring import (
    GroupScores,
    SystemOutput,
    run_system,
    score_systems,
    total,
)
from extsum_jax.evaluation.splits import SPLITS, TestSet, own_split
from extsum_jax.selection.baselines import BASELINES
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.storage import Location
from extsum_jax.system.workers import spread

logger = logging.getLogger(__name__)
_CONTEXT = ("bm25", "lead", "random", "oracle")  # bm25 is kept only if there are queries


def evaluate(
    models: Model | Sequence[Model] = (),
    test: Location | Sequence[Location] = (),
    *,
    predictions: Location | Sequence[Location] = (),
    split: str = "test",
    all_checkpoints: bool = False,
    protocol: str = "standard",
    metrics: Mapping[str, Metric] | None = None,
    sentences: int | None = None,
    words: int | None = None,
    ratio: float | None = None,
    strategy: str | None = None,
    block_trigrams: bool | None = None,
    precision: str = "float32",
    chunks: bool = False,
    limit: int | None = None,
    text_field: str | None = None,
    summary_field: str | None = None,
    query_field: str | None = None,
    id_field: str | None = None,
    output: Location | None = None,
) -> Evaluation:
    """ROUGE of each model and predictions file, beside the baselines.

    `test` defaults to that `split` of the first run among the models. `metrics` names further
    scores, each a function of a summary's text and its Document. The results, predictions and a
    page are saved in `output` if given, or else in the workdir of a run that is evaluated alone.
    """
    budget = Budget(sentences, words, ratio)
    require_choice("split", split, SPLITS)
    check_metrics(metrics or {})
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}")
    specs = [os.fspath(spec) for spec in _listed(test)]
    if split != "test" and not all(spec.startswith("tfds:") for spec in specs):
        raise InputError("--split chooses from a run's own corpus; leave it out, or else --test")
    fields = Fields(text_field, summary_field, query_field, id_field)
    corpus = Corpus(specs, fields, split) if specs else None
    systems = load_models(_listed(models), precision, all_checkpoints)
    files = [Path(path) for path in _listed(predictions)]
    if not systems and not files:
        raise InputError("nothing to evaluate: give --model or --predictions")
    if output is not None:  # fail now, not after the work
        names = [*saved_names(_row_names(systems, files)), PAGE_FILE]
        results_folder(epath.Path(output)).check(names, [*files, *specs])
    runs = list(dict.fromkeys(system.run for system in systems if system.run))
    whole = (
        TestSet.named(specs, corpus, corpus, split) if corpus else own_split(runs, split, fields)
    )
    test_set = replace(whole, limit=limit)
    evaluation = compare(
        systems, test_set, files, protocol, budget, strategy, block_trigrams, chunks, metrics
    )
    if output is not None:
        evaluation.save(epath.Path(output))
        logger.info("the summaries are side by side in %s", epath.Path(output) / PAGE_FILE)
    elif len(runs) == 1 and all(system.run for system in systems) and not files:
        try:
            folder = evaluation.save_in_run(epath.Path(runs[0]))
            logger.info("predictions are in %s, and side by side in its %s", folder, PAGE_FILE)
        except (OSError, InputError) as error:
            logger.warning("the predictions were not saved (%s); give --output", error)
    return evaluation


def compare(
    models: Sequence[Summarizer],
    test: TestSet,
    prediction_files: Sequence[Path] = (),
    protocol: str = "standard",
    budget: Budget = Budget(),  # noqa: B008  # frozen
    strategy: str | None = None,
    block_trigrams: bool | None = None,
    chunks: bool = False,
    metrics: Mapping[str, Metric] | None = None,
) -> Evaluation:
    require_choice("protocol", protocol, PROTOCOLS)
    if budget and protocol != "standard":
        raise InputError(f"the {protocol} protocol sets each summary's length; give none")
    if prediction_files and (budget or strategy or protocol != "standard"):
        logger.warning("a predictions file is scored as it is, whatever length the others keep to")
    files = [PredictionsFile(path, test) for path in prediction_files]
    vocabulary = _chunking_vocabulary() if chunks else None
    content, read = hashlib.sha256(), 0
    being_scored: deque[list[Case]] = deque()

    def outputs() -> Iterator[tuple[list[Case], list[SystemOutput]]]:
        nonlocal read
        wanted = islice(test.documents, test.limit)
        progress = tqdm(wanted, "evaluating", unit="document", leave=False, disable=None)
        for group in in_groups(progress, lambda document: document):
            for document in group:
                asked = (document.query,) if document.query else ()
                content.update(ascii((document.source, document.references, *asked)).encode())
            documents = as_chunks(group, vocabulary) if vocabulary else group
            if cases := make_cases(documents, protocol, budget, chunks, first=read):
                scored = [case.document for case in cases]
                given = [SystemOutput(file.take(scored), is_located=False) for file in files]
                made = [run_system(model, cases, strategy, block_trigrams) for model in models]
                being_scored.append(cases)
                yield cases, made + given
            read += len(documents)

    baselines = _added_baselines(models)
    references, groups, owners = [], [], []
    for wanted, scores in spread(partial(score_systems, baselines), outputs()):
        cases = being_scored.popleft()
        if metrics:  # here and not in a worker, since one may hold a model of its own
            _add_metrics(metrics, cases, scores)
        references += wanted
        groups.append(scores)
        owners += [case.owner for case in cases]
    if not groups:
        raise InputError(f"{test.name}: no document shares a word with its reference")
    for file in files:
        file.warn_of_leaks()
    origins = [model.origin for model in models] + [{}] * (len(files) + len(baselines))
    names = _row_names(models, prediction_files)
    has_queries = any(reference.query for reference in references)
    results = []
    for index, (name, origin) in enumerate(zip(names, origins, strict=True)):
        is_context = index >= len(models) + len(files)
        if has_queries or not (is_context and name == "bm25"):
            result = total(name, origin, [group[index] for group in groups], np.array(owners))
            results.append(replace(result, is_context=is_context))
    for model in models:
        if model.baseline == "bm25" and not has_queries:
            raise InputError(f"bm25 needs queries, and {test.name} has none; give --query-field")
        if has_queries and not model.takes_queries and model.baseline != "oracle":
            logger.warning("%s takes no queries, so it was scored without them", model.name)

    name, fingerprint = test.name + " with queries" * has_queries, content.hexdigest()[:16]
    length = next((f"{value} {unit}" for unit, value in vars(budget).items() if value), None)
    setting = Setting(name, fingerprint, protocol, chunks, strategy, length, block_trigrams)
    unread = test.corpus.skipped if test.corpus else 0
    return Evaluation(setting, results, references, unread + read - len(results[0].scores))


def _add_metrics(
    metrics: Mapping[str, Metric], cases: Sequence[Case], systems: Sequence[GroupScores]
) -> None:
    for system in systems:
        for case, summary in zip(cases, system.summaries, strict=True):
            if "metrics" not in summary:  # bm25 may share lead's
                summary["metrics"] = {
                    name: measure(name, metric, summary, case.document)
                    for name, metric in metrics.items()
                }


def _added_baselines(models: Sequence[Summarizer]) -> list[str]:
    return [name for name in _CONTEXT if all(model.baseline != name for model in models)]


def _row_names(models: Sequence[Summarizer], prediction_files: Sequence[Path]) -> list[str]:
    """Only a baseline goes by a baseline's name."""
    named = [(model.name, model.baseline) for model in models]
    named += [(str(path), None) for path in prediction_files]
    names = [
        f"{name} (given)" if name in BASELINES and name != own else name for name, own in named
    ]
    return names + _added_baselines(models)


def _chunking_vocabulary() -> Vocabulary:
    from extsum_jax.encoder.pretrained import pretrained_vocabulary

    return pretrained_vocabulary(DEFAULT_ENCODER)


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike | Summarizer) else list(value)
