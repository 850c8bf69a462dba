"""Experiments A and B of the BERTSUM report, and the ChunkSumm table.

Finished training and finished experiments are skipped, and an interrupted run resumes.
"""

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

import extsum_jax
from extsum_jax.evaluation.results import RESULTS_FILE

BERTSUM = [
    f"bertsum_{corpus}_{head}{length}"
    for corpus, length in (("arxiv", ""), ("dialogsum", ""), ("dialogsum", "_100_epochs"))
    for head in ("linear", "transformer")
]
CHUNKSUMM = [
    f"chunksumm_{unit}_{encoder}"
    for unit in ("sentences", "papers")
    for encoder in ("frozen", "trainable")
]
TINY = "google/bert_uncased_L-2_H-128_A-2"
# At small scale a config takes the changes of each key that its name contains, in this order.
SMALL: dict[str, dict[str, Any]] = {
    "_": {"encoder.name": TINY, "train.learning_rate": 3e-4, "train.validations": 5},
    "bertsum": {"head.feed_forward": 512, "head.heads": 4},
    "dialogsum": {"data.limits": (300, 200, 0), "train.validations": 10},
    "arxiv": {"data.limits": (100, 30, 100), "train.epochs": 4, "train.validations": 4},
    "chunksumm": {
        "data.limits": (600, 40, 150),
        "encoder.rematerialize": False,
        "head.widths": (64, 64, 64),
        "head.kernel_size": 5,
        "head.dilation_growth": 4,
        "train.epochs": 1,
        "train.learning_rate": 3e-4,
        "train.validations": 1,
    },
    "papers": {"train.batch_size": 1},
}


def overrides_for(name: str, arguments: argparse.Namespace) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for part, settings in SMALL.items():
        if arguments.scale == "small" and part in name:
            changes |= settings
    if arguments.arxiv and "arxiv" in name:
        changes |= zip(
            ("data.train", "data.validation", "data.test"),
            ([p] for p in arguments.arxiv),
            strict=True,
        )
    if arguments.talksumm and "chunksumm" in name:
        changes["data.train"] = [arguments.talksumm]
    return changes


def train(name: str, config: str, workdir: Path, overrides: dict[str, Any]) -> Path:
    run = workdir / name
    print(f"== {name}", file=sys.stderr)
    print(extsum_jax.train(config, run, overrides | {"name": name}), file=sys.stderr)
    return run


def reproduce_bertsum(workdir: Path, arguments: argparse.Namespace) -> str:
    runs = [train(name, name, workdir, overrides_for(name, arguments)) for name in BERTSUM]
    # Ours: labels that compare sentences across the paper, as summarizing a whole one must.
    config, additions = (
        "bertsum_arxiv_linear",
        {"labels.per_chunk": False, "labels.sentences": 0, "labels.extracts": 4},
    )
    runs.append(
        train(
            f"{config}_paper_labels", config, workdir, overrides_for(config, arguments) | additions
        )
    )
    small = arguments.scale == "small"
    models = [extsum_jax.load(run) for run in runs]
    kmeans = extsum_jax.load(f"kmeans:{TINY}" if small else "kmeans")
    dialogues = {"test": extsum_jax.load_config("bertsum_dialogsum_linear").data.test}
    arxiv = arguments.arxiv or extsum_jax.load_config("bertsum_arxiv_linear").data.test
    papers = {"test": arxiv[-1], "limit": 100 if small else 1000}
    experiments: dict[str, dict[str, Any]] = {
        "a_dialogsum": dialogues,
        "a_arxiv_chunks": papers | {"chunks": True},
        "b_sum_of_sums": papers | {"strategy": "sum_of_sums"},
        "b_take_n_sents": papers | {"strategy": "take_n_sents"},
        "b_full_text": papers,
    }
    for protocol in ("bertsum-report", "standard"):
        for name, options in experiments.items():
            output = workdir / "experiments" / f"{name}_{protocol}"
            # Against the human summary, a lone chunk has nothing fair to be scored by.
            if (output / RESULTS_FILE).exists() or (protocol == "standard" and "chunks" in name):
                continue
            if protocol == "standard":
                options = options | {"sentences": 3 if options is dialogues else 6}
            print(f"== {output.name}", file=sys.stderr)
            systems = models if "take_n_sents" in name else [*models, kmeans]
            extsum_jax.evaluate(systems, protocol=protocol, output=output, **options)
    return extsum_jax.report([*runs, workdir / "experiments"], workdir / "report" / "bertsum")


def reproduce_chunksumm(workdir: Path, arguments: argparse.Namespace) -> str:
    runs = [train(name, name, workdir, overrides_for(name, arguments)) for name in CHUNKSUMM]
    # The paper's auxiliary start, together with our cues about the whole document.
    config = "chunksumm_papers_trainable"
    additions = {
        "init_encoder": str(workdir / "chunksumm_sentences_trainable"),
        "examples.cues": True,
    }
    runs.append(
        train(f"{config}_cues", config, workdir, overrides_for(config, arguments) | additions)
    )
    return extsum_jax.report(runs, workdir / "report" / "chunksumm")


def main() -> None:
    papers = {"bertsum": reproduce_bertsum, "chunksumm": reproduce_chunksumm}
    parser = argparse.ArgumentParser("launch/reproduce.sh", description=__doc__)
    parser.add_argument("scale", choices=["full", "small"])
    parser.add_argument("--only", choices=list(papers))
    parser.add_argument("--workdir", type=Path, help="default: runs/reproduce_SCALE")
    parser.add_argument("--arxiv", nargs=3, metavar=("TRAIN", "VALIDATION", "TEST"))
    parser.add_argument("--talksumm", metavar="P", help="default, as for --arxiv: in $EXTSUM_DATA")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("extsum_jax").setLevel(logging.INFO)
    workdir = arguments.workdir or Path("runs") / f"reproduce_{arguments.scale}"
    try:
        for paper in [arguments.only] if arguments.only else papers:
            print(papers[paper](workdir, arguments))
    except extsum_jax.InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
