"""What each idea in the coverage model is worth, and how its score grows with the training set.

    python benchmarks/coverage_ablation.py training    # small models, each without one idea
    python benchmarks/coverage_ablation.py curve       # the same model on more and more papers
    python benchmarks/coverage_ablation.py selection --model RUN

Everything is scored on validation papers under $EXTSUM_DATA. Differences are from the first row,
with paired 95% intervals. The small models are trained here, so that they share compiled steps.
"""

import argparse
from dataclasses import replace
from functools import cache
from itertools import islice
from unittest.mock import patch

import numpy as np

import extsum_jax
from extsum_jax.config import data_path, override
from extsum_jax.corpora.configured import config_splits
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.rouge.scoring import rouge
from extsum_jax.selection import coverage as selection
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.system.devices import reuse_freed_memory
from extsum_jax.training.feed import training_layout
from extsum_jax.training.optimization import start_optimizing
from extsum_jax.training.start import Start, initial_params

TRAIN = ("pubmed/memsum/train_*", "arxiv/memsum/train_*", "sumpubmed/train.*", "talksumm/train.*")
VALIDATION = (
    *("pubmed/memsum/val_*", "arxiv/memsum/val_*"),
    *("sumpubmed/validation.*", "talksumm/validation.*"),
)
PAPERS = 400


def paths(patterns):
    return tuple(data_path(pattern)[0] for pattern in patterns)


@cache
def validation():
    return list(Corpus(paths(VALIDATION)))


def without_sections(document):
    return replace(document, sentences=tuple(s._replace(section=None) for s in document.sentences))


def trained(papers, changes=None, read=lambda document: document):
    config = extsum_jax.load_config("coverage_cpu")
    override(config, {"data.train": paths(TRAIN), "data.validation": paths(VALIDATION)})
    override(config, changes or {})
    documents = list(map(read, islice(config_splits(config).train, papers)))
    blueprint = Blueprint(config, tables=Coverage.fit_tables(config, documents))
    predictor, layout = Predictor(blueprint), training_layout(config.runtime.tokens_per_device)
    method, size = predictor.method, config.train.batch_size
    examples = [example for own in method.training_examples(documents) for example in own]
    random = np.random.default_rng(config.seed)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(config.train.epochs)])
    steps = np.array_split(order, len(order) // size)
    sample = method.batches(examples[:1], layout)[0]
    params = initial_params(Start(blueprint, "", dict), method, sample)
    train_step, state = start_optimizing(method, params, len(steps))
    for step, indices in enumerate(steps):
        batches = method.batches([examples[index] for index in indices], layout)
        state, _ = train_step(state, batches, len(indices), step)
    return predictor.summarizer(state.params)


def scores(summarizer, read=lambda document: document, **options):
    """ROUGE-1 and ROUGE-2 of each validation paper: [papers, 2]."""
    summaries = summarizer.pipe(map(read, validation()), **options)
    return np.array(
        [rouge(s.document, s.text.splitlines(), ("rouge1", "rouge2")) for s in summaries]
    )


def training_rows(_):
    yield "Everything", scores(trained(PAPERS))
    yield "No priors", scores(trained(PAPERS, {"examples.priors": (0, 0)}))
    yield "No sections", scores(trained(PAPERS, read=without_sections), without_sections)
    yield "One oracle extract, not three", scores(trained(PAPERS, {"labels.extracts": 1}))
    yield "AdamW, not Muon", scores(trained(PAPERS, {"train.optimizer": "adamw"}))
    yield "One round, not two", scores(trained(PAPERS, {"head.rounds": 1}))
    yield "Everything, another seed", scores(trained(PAPERS, {"seed": 1}))


def curve_rows(_):
    for papers in (PAPERS // 4, PAPERS, PAPERS * 4):
        yield f"{papers:,} papers", scores(trained(papers))


def selection_rows(name):
    model, objective = extsum_jax.load(name), selection.ExpectedRouge

    def with_objective(change):
        with patch.object(selection, "ExpectedRouge", lambda *given: objective(*change(*given))):
            return scores(model)

    yield "Everything", scores(model)
    by_count = {count: scores(model, strategy="rank", sentences=count) for count in (6, 7, 8)}
    best = max(by_count, key=lambda count: by_count[count].mean())
    yield f"Top {best} by sentence score", by_count[best]
    yield f"Coverage, but exactly {best} sentences", scores(model, sentences=best)
    with patch.object(selection, "_SWAP_ROUNDS", 0):
        yield "No swaps", scores(model)
    with patch.object(selection, "readable_sentences", lambda d: np.ones(len(d.sentences), bool)):
        yield "Fragments and debris allowed", scores(model)
    yield (
        "One reference length for all",
        with_objective(
            lambda ngrams, forecast, weight: (ngrams, replace(forecast, length=180), weight)
        ),
    )
    yield (
        "Each n-gram counted once",
        with_objective(
            lambda ngrams, f, weight: (
                ngrams,
                replace(f, unigrams=f.unigrams[:, :1], bigrams=f.bigrams[:, :1]),
                weight,
            )
        ),
    )
    for weight in (0, 2, 4):
        yield f"Bigram weight {weight}", with_objective(lambda n, f, _, w=weight: (n, f, w))


def main():
    tables = {"training": training_rows, "curve": curve_rows, "selection": selection_rows}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("--model", default="general", help="for the selection table")
    arguments = parser.parse_args()
    reuse_freed_memory()
    print("| | R-1 | R-2 | R-1 difference | R-2 difference |\n|---|---|---|---|---|")
    first = None
    for name, values in tables[arguments.table](arguments.model):
        cells, differences = [f"{mean:.1f}" for mean in values.mean(0)], ["", ""]
        if first is None:
            first = values
        else:
            intervals = mean_interval(values - first)
            differences = ["{:+.1f} ({:+.1f} to {:+.1f})".format(*row) for row in intervals]
        print("|", " | ".join([name, *cells, *differences]), "|", flush=True)


if __name__ == "__main__":
    main()
