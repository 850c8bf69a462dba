"""Writes what users may have stored with a release, and the scores that the release gave.

Run it from a checkout of that release, with its own Python:

    python write_fixtures.py ENCODER format_1.tar.xz

ENCODER is a folder that the tests' `micro_encoder` fixture has written.
format_1.tar.xz is from commit 9554385. Never write a released archive again; add another.
"""

import json
import logging
import shutil
import signal
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy

import extsum_jax
from extsum_jax.config import PACKAGE
from extsum_jax.corpora.corpus import Corpus

# Runs record absolute paths, and the tests put their own folder in this one's place.
HOME = Path("/tmp/extsum-fixtures")
COMMON = {
    "data.train": str(HOME / "corpus/train.jsonl"),
    "data.validation": str(HOME / "corpus/validation.jsonl"),
    "data.test": str(HOME / "corpus/test.jsonl"),
    "train.epochs": 2,
    "train.batch_size": 8,
    "train.validations": 2,
    "train.learning_rate": 3e-3,
    "runtime.precision": "float32",
    "runtime.log_every": 1,
    "runtime.prepared_dir": str(HOME / "prepared"),
}
ENCODER = {"encoder.name": str(HOME / "encoder"), "encoder.layers": 1, "examples.max_tokens": 64}
COVERAGE = {"head.width": 4, "head.sentence_width": 4, "head.rounds": 1}
RUNS = {
    "bertsum": ("bertsum", ENCODER),
    "transformer": (
        "bertsum",
        ENCODER
        | {"head.kind": "transformer", "head.layers": 1, "head.heads": 2, "head.feed_forward": 8},
    ),
    "chunksumm": (
        "chunksumm",
        ENCODER | {"head.widths": (8,), "head.kernel_size": 3, "examples.cues": True},
    ),
    "coverage": ("coverage", COVERAGE | {"selection.length_law": (0.3, 0.8)}),
    "coverage_encoder": ("coverage", COVERAGE | ENCODER),
}
SECTIONS = ["Introduction", "Related work", "Methods", "Results", "Discussion", "Conclusion"]
# Every kind of mark that the coverage model counts.
MARKED = 'Did 12% of them (see [3]) say "yes": a = b + 1; or not?'


class StopAtValidation(logging.Handler):
    def emit(self, record):
        if "validation loss" in record.getMessage():
            signal.raise_signal(signal.SIGTERM)


def train(name, workdir):
    method, changes = RUNS[name]
    return extsum_jax.train(extsum_jax.new_config(method), workdir, COMMON | changes)


def write_smaller(encoder, folder, words=200, positions=64):
    """Every checkpoint holds the embeddings again, so they decide the archive's size."""
    shutil.copytree(encoder, folder)
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    for name, rows in (("word", words), ("position", positions)):
        key = f"embeddings.{name}_embeddings.weight"
        tensors[key] = tensors[key][:rows]
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    vocabulary = (folder / "vocab.txt").read_text().split("\n")
    (folder / "vocab.txt").write_text("\n".join(vocabulary[:words]))
    sizes = {"vocab_size": words, "max_position_embeddings": positions}
    settings = json.loads((folder / "config.json").read_text()) | sizes
    (folder / "config.json").write_text(json.dumps(settings))


def probes():
    """Sentences and their sections, so that the scores do not depend on any reader."""
    short = [document.texts for document in Corpus(HOME / "corpus/test.jsonl")]
    long = [text for texts in short for text in texts] + [MARKED]
    sections = [SECTIONS[index * len(SECTIONS) // len(long)] for index in range(len(long))]
    return [{"texts": short[0], "sections": None}, {"texts": long, "sections": sections}]


def scores(model, documents, **options):
    documents = [extsum_jax.Document.from_sentences("probe", **each) for each in documents]
    summaries = extsum_jax.load(model).pipe(documents, **options)
    return [{"indices": s.indices, "scores": np.round(s.scores, 6).tolist()} for s in summaries]


def main(encoder, archive):
    (HOME / "corpus").mkdir(parents=True)
    for split, count in (("train", 16), ("validation", 4), ("test", 8)):
        lines = (PACKAGE / f"resources/quickstart/{split}.jsonl").read_text().splitlines(True)
        (HOME / f"corpus/{split}.jsonl").write_text("".join(lines[:count]))
    write_smaller(Path(encoder), HOME / "encoder")

    golden = {"home": str(HOME), "common": COMMON, "runs": RUNS, "probes": probes()}
    golden |= {"rouge": {}, "models": {}}
    for name in RUNS:
        golden["rouge"][name] = train(name, HOME / "runs" / name).systems[0].means
        extsum_jax.export(HOME / "runs" / name, HOME / "exports" / name)
        golden["models"][name] = scores(HOME / "exports" / name, golden["probes"])
    for name in ("general", "dialogue"):
        golden["models"][name] = scores(name, golden["probes"])
    fitted = scores(HOME / "exports/bertsum", golden["probes"], strategy="coverage")
    golden["fitted_coverage"] = [summary["indices"] for summary in fitted]

    logger = logging.getLogger("extsum_jax")
    logger.setLevel(logging.INFO)
    logger.addHandler(StopAtValidation())
    for name in ("bertsum", "coverage"):
        with suppress(SystemExit):
            train(name, HOME / "stopped" / name)

    models = [HOME / "exports/coverage", "lexrank"]
    extsum_jax.evaluate(models, HOME / "corpus/test.jsonl", output=HOME / "evaluation")
    golden["report"] = extsum_jax.report([HOME / "evaluation"], HOME / "report")
    (HOME / "golden.json").write_text(json.dumps(golden))

    # Event files are named after the machine, and the pictures are large.
    for events in list(HOME.glob("*/*/tensorboard")):
        shutil.rmtree(events)
    for picture in HOME.glob("**/*.png"):
        picture.write_bytes(b"")
    with tarfile.open(archive, "w:xz") as tar:
        tar.add(HOME, ".")
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main(*sys.argv[1:])
