"""The two experiments of docs/encoders.md. Runs are kept in FOLDER, and resume if interrupted.

python benchmarks/encoder_studies.py length FOLDER [--documents 240] [--epochs 1] [--seeds 1]
python benchmarks/encoder_studies.py dropout FOLDER [--documents 2500] [--epochs 3] [--seeds 3]
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from race import row

import extsum_jax
from extsum_jax.batching.chunks import MARKERS
from extsum_jax.config import data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.encoder.pretrained import pretrained_vocabulary
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.system.devices import reuse_freed_memory

SMALL_MODERNBERT = "ibm-granite/granite-embedding-small-english-r2"
SHORT, WHOLE = 512, 4096
VALIDATION_PAPERS, TEST_PAPERS = 10, 150


def whole_papers(encoder: str) -> Iterator[str]:
    """Lines of JSON, for the papers that fill over half of one row and no more than all of it."""
    vocabulary = pretrained_vocabulary(encoder)
    for paper in Corpus(data_path("pmc_trials/train.*")):
        size = sum(len(sentence) + MARKERS for sentence in vocabulary.encode([paper])[0])
        if WHOLE / 2 < size <= WHOLE:
            yield json.dumps({"id": paper.id, "text": paper.texts, "summary": paper.references[0]})


def length(given: argparse.Namespace) -> None:
    encoder = given.encoder or SMALL_MODERNBERT
    settings = {
        "encoder.name": encoder,
        "encoder.layers": given.layers,
        "encoder.attention_dropout": 0.0,
        "labels.per_chunk": False,  # so that the labels do not depend on the length
        "labels.sentences": 0,
        "labels.extracts": 3,
        "train.learning_rate": given.rate or 2e-4,
        "train.epochs": given.epochs or 1,
        "train.head_rate_scale": 5.0,
        "selection.sentences": 7,
    }
    papers = whole_papers(encoder)
    sizes = {"test": TEST_PAPERS, "validation": VALIDATION_PAPERS, "train": given.documents or 240}
    for split, size in sizes.items():
        settings[f"data.{split}"] = path = given.folder / f"{split}.jsonl"
        path.write_text("\n".join(islice(papers, size)))
    arms = {  # a paper has about seven chunks, so both take about as many steps
        f"{tokens} tokens": settings | {"examples.max_tokens": tokens, "train.batch_size": size}
        for tokens, size in ((SHORT, 7), (WHOLE, 1))
    }
    compare(extsum_jax.new_config("bertsum"), arms, given.folder, given.seeds or 1)


def dropout(given: argparse.Namespace) -> None:
    settings = {
        "encoder.name": given.encoder or "google/bert_uncased_L-2_H-128_A-2",
        "data.limits": (given.documents or 2500, 20, 0),
        "train.epochs": given.epochs or 3,
        "train.batch_size": 16,
        "train.learning_rate": given.rate or 5e-4,
    }
    arms = {f"dropout {rate}": settings | {"encoder.attention_dropout": rate} for rate in (0.1, 0)}
    compare(
        extsum_jax.load_config("bertsum_dialogsum_linear"), arms, given.folder, given.seeds or 3
    )


def compare(config: Any, arms: dict[str, dict[str, Any]], folder: Path, seeds: int) -> None:
    """Test each run's last step. The interval is over documents, of their means over the seeds."""
    scores: dict[str, list[np.ndarray]] = {arm: [] for arm in arms}
    row("Run", "R-1", "R-2", "R-L")
    for seed in range(seeds):
        for arm, settings in arms.items():
            name = f"{arm}, seed {seed}"
            once = {"seed": seed, "train.validations": 1}
            ours, *baselines = extsum_jax.train(config, folder / name, settings | once).systems
            scores[arm].append(ours.scores[:, :3])
            row(name, *(f"{mean:.2f}" for mean in scores[arm][-1].mean(0)))
    for system in baselines:
        row(system.name, *(f"{mean:.2f}" for mean in system.scores[:, :3].mean(0)))
    first, second = (np.mean(own, axis=0) for own in scores.values())
    cells = ("{:+.2f} ({:+.2f} to {:+.2f})".format(*x) for x in mean_interval(second - first))
    row(" less ".join(reversed(arms)), *cells)


def main() -> None:
    studies = {"length": length, "dropout": dropout}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=studies)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--rate", type=float, help="the learning rate")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--documents", type=int, help="to train on")
    parser.add_argument("--layers", type=int, default=4, help="of ModernBERT; 0 is all")
    given = parser.parse_args()
    reuse_freed_memory()  # before the tokenizer starts its threads
    given.folder.mkdir(parents=True, exist_ok=True)
    studies[given.study](given)


if __name__ == "__main__":
    main()
