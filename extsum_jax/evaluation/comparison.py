"""Scores models, prediction files and baselines on one test set."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

from etils import epath
from tqdm import tqdm

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.config import DEFAULT_ENCODER, require_choice
from extsum_jax.corpora.configured import config_splits, is_same_data
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.paths import bare_name
from extsum_jax.document import Document, in_groups
from extsum_jax.errors import InputError
from extsum_jax.evaluation.prediction_files import PredictionsFile
from extsum_jax.evaluation.protocols import PROTOCOLS, Case, as_chunks, make_cases
from extsum_jax.evaluation.results import Evaluation, Setting, results_folder, saved_names
from extsum_jax.evaluation.scoring import SystemOutput, run_system, score_systems, total
from extsum_jax.selection.baselines import BASELINES
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.load import load
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.storage import Location
from extsum_jax.system.workers import spread

logger = logging.getLogger(__name__)
Model = Location | Summarizer
_CONTEXT = ("lead", "random", "oracle")


@dataclass(frozen=True)
class TestSet:
    name: str
    documents: Iterable[Document]  # read once
    corpus: Corpus | None = None  # which counts the documents that it skips

    @classmethod
    def named(
        cls, specs: Sequence[str], documents: Iterable[Document], corpus: Corpus | None = None
    ) -> Self:
        """Files are often just called "test", so the name includes their folder's."""
        paths = [Path(spec) for spec in specs]
        names = [f"{path.absolute().parent.name}/{bare_name(path).rstrip('*')}" for path in paths]
        shown = [
            spec if spec.startswith("tfds:") else name
            for spec, name in zip(specs, names, strict=True)
        ]
        return cls(" + ".join(dict.fromkeys(shown)), documents, corpus)


def evaluate(
    models: Model | Sequence[Model] = (),
    test: Location | Sequence[Location] = (),
    *,
    predictions: Location | Sequence[Location] = (),
    protocol: str = "standard",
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
    output: Location | None = None,
) -> Evaluation:
    """ROUGE of each model and predictions file, beside lead, random and oracle.

    `test` defaults to the first model's own test split. Results and predictions are saved in
    `output` if given, or else in the workdir of a run that is evaluated alone.
    """
    budget = Budget(sentences, words, ratio)
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}")
    specs = [os.fspath(spec) for spec in _listed(test)]
    corpus = Corpus(specs, Fields(text_field, summary_field, query_field)) if specs else None
    systems = [_loaded(model, len(_listed(models)) > 1, precision) for model in _listed(models)]
    files = [Path(path) for path in _listed(predictions)]
    if not systems and not files:
        raise InputError("nothing to evaluate: give --model or --predictions")
    if output is not None:  # fail now, not after the work
        names = saved_names(_row_names(systems, files))
        results_folder(epath.Path(output)).check(names, [*files, *specs])
    if corpus:
        test_set = TestSet.named(specs, islice(corpus, limit), corpus)
    else:
        test_set = _own_test_set(systems[0].run if systems else None, limit)
    evaluation = compare(
        systems, test_set, files, protocol, budget, strategy, block_trigrams, chunks
    )
    if output is not None:
        evaluation.save(epath.Path(output))
    elif systems and systems[0].run and len(systems) + len(files) == 1:
        try:
            logger.info("predictions are in %s", evaluation.save_in_run(epath.Path(systems[0].run)))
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
) -> Evaluation:
    require_choice("protocol", protocol, PROTOCOLS)
    if budget and protocol != "standard":
        raise InputError(f"the {protocol} protocol sets each summary's length; give none")
    if prediction_files and (budget or strategy or protocol != "standard"):
        logger.warning("a predictions file is scored as it is, whatever length the others keep to")
    files = list(map(PredictionsFile, prediction_files))
    vocabulary = _chunking_vocabulary() if chunks else None
    content, read = hashlib.sha256(), 0

    def outputs() -> Iterator[tuple[list[Case], list[SystemOutput]]]:
        nonlocal read
        progress = tqdm(test.documents, "evaluating", unit="document", leave=False, disable=None)
        for group in in_groups(progress, lambda document: document):
            for document in group:
                content.update(ascii((document.source, document.references)).encode())
            documents = as_chunks(group, vocabulary) if vocabulary else group
            read += len(documents)
            if cases := make_cases(documents, protocol, budget, chunks):
                given = [
                    SystemOutput(file.take([case.document for case in cases])) for file in files
                ]
                made = [run_system(model, cases, strategy, block_trigrams) for model in models]
                yield cases, made + given

    baselines = _added_baselines(models)
    groups = list(spread(partial(score_systems, baselines), outputs()))
    if not groups:
        raise InputError(f"{test.name}: no document shares a word with its reference")
    for file in files:
        file.warn_of_leaks()
    origins = [model.origin for model in models] + [{}] * (len(files) + len(baselines))
    systems = zip(_row_names(models, prediction_files), origins, strict=True)
    asked = len(models) + len(files)
    results = [
        replace(total(*system, [group[index] for group in groups]), is_context=index >= asked)
        for index, system in enumerate(systems)
    ]

    fingerprint = content.hexdigest()[:16]
    length = next((f"{value} {unit}" for unit, value in vars(budget).items() if value), None)
    setting = Setting(test.name, fingerprint, protocol, chunks, strategy, length, block_trigrams)
    unread = test.corpus.skipped if test.corpus else 0
    return Evaluation(setting, results, unread + read - len(results[0].scores))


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


def _loaded(model: Model, is_one_of_several: bool, precision: str) -> Summarizer:
    """Several models go by the names they were given, since two runs may share a config's."""
    if isinstance(model, Summarizer):
        return model
    summarizer = load(model, precision)
    return replace(summarizer, name=os.fspath(model)) if is_one_of_several else summarizer


def _own_test_set(run: str | None, limit: int | None) -> TestSet:
    if run is None:
        raise InputError("give --test: only a run has a test split of its own")
    from extsum_jax.saved.files import ModelFolder

    files = ModelFolder(epath.Path(run))
    config = files.config()
    splits = config_splits(config)
    if not is_same_data(files.manifest["data"], splits):
        raise InputError(f"the corpus of {run} has changed since it was trained; give --test")
    return TestSet.named(config.data.test or config.data.train, splits.test[:limit])
