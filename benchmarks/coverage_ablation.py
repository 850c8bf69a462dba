"""What each idea in the coverage model is worth, and how its score grows with the training set.

    python benchmarks/coverage_ablation.py training    # small models, each without one idea
    python benchmarks/coverage_ablation.py curve       # the same model on more and more papers
    python benchmarks/coverage_ablation.py selection --model RUN

Everything is scored on validation papers under $EXTSUM_DATA. Differences are from the first row,
with paired 95% intervals.
"""

import argparse
import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

import extsum_jax
from extsum_jax.config import data_path, override
from extsum_jax.corpora.configured import config_splits
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.methods.coverage import choice
from extsum_jax.rouge.scoring import rouge
from extsum_jax.selection import coverage as selection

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


def trained(papers, changes=None, sections=True):
    config = extsum_jax.load_config("coverage_cpu")
    override(config, {"data.train": paths(TRAIN), "data.validation": paths(VALIDATION)})
    # One validation, at the end, so that the papers scored do not choose the checkpoint.
    override(config, {"data.limits": (papers, 0, 1), "train.validations": 1} | (changes or {}))
    with tempfile.TemporaryDirectory() as scratch:
        if not sections:
            documents = config_splits(config).train
            rows = ({"text": each.texts, "summary": each.references[0]} for each in documents)
            (plain := Path(scratch, "plain.jsonl")).write_text("\n".join(map(json.dumps, rows)))
            config.data.train = (str(plain),)
        config.data.public = config.data.train  # so that the priors are counted on these papers
        extsum_jax.train(config, f"{scratch}/run")
        return extsum_jax.load(f"{scratch}/run")


def scores(summarizer, read=lambda document: document, **options):
    """ROUGE-1 and ROUGE-2 of each validation paper: [papers, 2]."""
    summaries = summarizer.pipe(map(read, validation()), **options)
    return np.array(
        [rouge(s.document, s.text.splitlines(), ("rouge1", "rouge2")) for s in summaries]
    )


def training_rows(_):
    yield "Everything", scores(trained(PAPERS))
    yield "No priors", scores(trained(PAPERS, {"examples.priors": (0, 0)}))
    yield "No sections", scores(trained(PAPERS, sections=False), without_sections)
    yield "One oracle extract, not three", scores(trained(PAPERS, {"labels.extracts": 1}))
    yield "AdamW, not Muon", scores(trained(PAPERS, {"train.optimizer": "adamw"}))
    yield "One round, not two", scores(trained(PAPERS, {"head.rounds": 1}))
    yield "Everything, another seed", scores(trained(PAPERS, {"seed": 1}))


def curve_rows(_):
    for papers in (PAPERS // 4, PAPERS, PAPERS * 4):
        yield f"{papers:,} papers", scores(trained(papers))


def selection_rows(name):
    model, objective = extsum_jax.load(name), choice.ExpectedRouge

    def with_objective(change):
        with patch.object(
            choice, "ExpectedRouge", lambda *given: objective(*change(*given[:3]), given[3])
        ):
            return scores(model)

    yield "Everything", scores(model)
    by_count = {count: scores(model, strategy="rank", sentences=count) for count in (6, 7, 8)}
    best = max(by_count, key=lambda count: by_count[count].mean())
    yield f"Top {best} by sentence score", by_count[best]
    yield f"Coverage, but exactly {best} sentences", scores(model, sentences=best)
    with patch.object(selection, "_SWAP_ROUNDS", 0):
        yield "No swaps", scores(model)
    with patch.object(choice, "readable_sentences", lambda d: np.ones(len(d.sentences), bool)):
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
