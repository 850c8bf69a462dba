"""What a kind of document scores when it is left out of training.

    python benchmarks/unseen_kinds.py WORKDIR [--documents 800]

Trains `general`'s config on a sample of its mixture, with every kind and then without each in turn,
and scores validation documents. It resumes from WORKDIR. Run scripts/general_corpus.py first.
"""

import argparse
from pathlib import Path

import numpy as np
from kinds import baseline_cell, model_cell, read
from race import row

import extsum_jax
from extsum_jax.config import data_path
from extsum_jax.rouge.words import count_words

# kind -> the corpus that stands for it, and how many of its documents are scored
SCORED = {
    "papers": ("pmc_trials", 50),
    "cases": ("clinical_cases", 100),
    "abstracts": ("scitldr", 200),
    "news": ("cnn", 200),
    "bills": ("us_bills", 50),
    "judgments": ("in_abs", 20),
    "wikipedia": ("enwiki", 40),
    "conversations": ("ami", 20),
    "other_languages": ("orangesum", 150),
}


def trained(
    run: Path, documents: int, without: str = "", config: str = "general"
) -> extsum_jax.Summarizer:
    mixture = Path(*data_path("general"))
    files = [
        str(path)
        for kind in SCORED.keys() - {without}
        for path in mixture.glob(f"{kind}/*/train.*")
    ]
    changes = {"data.train": sorted(files), "data.public": mixture, "data.hold_out": ()}
    # One validation, at the end, so that no document chooses the checkpoint.
    changes |= {"data.limits": (documents, 1, 1), "train.validations": 1, "train.epochs": 2}
    extsum_jax.train(config, run, changes | {"train.batch_size": 4})
    return extsum_jax.load(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workdir", type=Path)
    parser.add_argument("--documents", type=int, default=800, help="to train each model on")
    arguments = parser.parse_args()
    complete = trained(arguments.workdir / "every_kind", arguments.documents)
    row("Kind", "Reference's words", "Trained on it", "Left out", "Lead")
    for kind, (corpus, count) in SCORED.items():
        documents = read(corpus, "validation", count)
        words = np.mean([count_words(" ".join(each.references[0])) for each in documents])
        models = complete, trained(arguments.workdir / kind, arguments.documents, without=kind)
        cells = [model_cell(model, documents)[0] for model in models]
        row(f"{kind} ({corpus})", f"{words:,.0f}", *cells, baseline_cell("lead", documents, words))


if __name__ == "__main__":
    main()
