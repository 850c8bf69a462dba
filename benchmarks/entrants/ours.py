"""Our side of speed.py. A paper is {"text": sentences, "summary": sentences}."""

import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from serving import serve

import extsum_jax
from extsum_jax import Document
from extsum_jax.config import data_path, override
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.rouge.oracle import Oracle
from extsum_jax.rouge.scoring import rouge
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.system.devices import fastest_precision, reuse_freed_memory
from extsum_jax.training.feed import training_limits
from extsum_jax.training.optimization import start_optimizing

Paper = dict[str, list[str]]


def document(paper: Paper) -> Document:
    return Document.from_sentences("paper", paper["text"], [paper["summary"]])


def picks(model: extsum_jax.Summarizer, papers: list[Paper], **length: int) -> list[Any]:
    return [summary.indices for summary in model.pipe([p["text"] for p in papers], **length)]


def untrained_bertsum(encoder: str, settings: dict[str, Any]) -> tuple[Blueprint, Any]:
    config, pretrained = extsum_jax.new_config("bertsum"), Pretrained(encoder)
    override(config, settings)
    blueprint = Blueprint(config, pretrained.architecture, pretrained.vocabulary())
    kernel = np.random.default_rng(0).normal(0, 0.02, (pretrained.architecture.width, 1))
    head = {"score": {"kernel": np.float32(kernel), "bias": np.zeros(1, np.float32)}}
    return blueprint, {"encoder": pretrained.params(), "head": head}


class OurBertsum:
    def __init__(self, encoder: str, precision: str, length: int = 512) -> None:
        blueprint, params = untrained_bertsum(encoder, {"examples.max_tokens": length})
        self.model = Predictor(blueprint, precision).summarizer(jax.device_put(params))

    def summarize(self, papers: list[Paper]) -> list[Any]:
        return picks(self.model, papers, sentences=7)


class OurBertsumInTraining:
    def __init__(self, encoder: str, precision: str = "", settings: Any = ()) -> None:
        reuse_freed_memory()  # first, as in `extsum train`
        blueprint, params = untrained_bertsum(encoder, dict(settings))
        self.method = Bertsum(blueprint, precision or fastest_precision())
        self.step, self.state = start_optimizing(self.method, params, 1000)

    def train(self, steps: list[list[dict[str, list[float]]]]) -> None:
        for chunks in steps:
            examples = [
                {name: np.array(chunk[name], "f4" if name == "labels" else "i4") for name in chunk}
                for chunk in chunks
            ]
            batches = self.method.batches(examples, training_limits())
            self.state, _ = self.step(self.state, batches, len(examples), 0)
        jax.block_until_ready(self.state)


class OurCoverage:
    def __init__(self) -> None:
        self.train = extsum_jax.train  # imported before the clock starts, as the peers' code is

    def learn(self, papers: list[Paper]) -> None:
        """One epoch of `train`, with an empty cache. It validates and tests on one paper each."""
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["EXTSUM_CACHE"] = scratch
            (corpus := Path(scratch, "papers.jsonl")).write_text("\n".join(map(json.dumps, papers)))
            changes = {"data.train": corpus, "data.public": corpus, "data.limits": (0, 1, 1)}
            changes |= {"data.validation": data_path("pubmed/memsum/val_*")}
            changes |= {"data.test": data_path("pubmed/memsum/test_*")}
            changes |= {"train.epochs": 1, "train.validations": 1}
            self.train(extsum_jax.new_config("coverage"), f"{scratch}/run", changes)
            self.model = extsum_jax.load(f"{scratch}/run")

    def summarize(self, papers: list[Paper]) -> list[Any]:
        return picks(self.model, papers)


class General:
    def __init__(self) -> None:
        self.model = extsum_jax.load()

    def summarize(self, papers: list[Paper]) -> list[Any]:
        return picks(self.model, papers)

    def answer(self, jobs: list[dict[str, Any]]) -> list[Any]:
        asked = [replace(Document.from_sentences("", j["text"]), query=j["query"]) for j in jobs]
        return [summary.indices for summary in self.model.pipe(asked, words=jobs[0]["words"])]


class OurRouge:
    def label(self, papers: list[Paper]) -> list[list[int]]:
        return [Oracle(document(paper)).extract() for paper in papers]

    def score(self, papers: list[Paper]) -> list[list[float]]:
        return [rouge(document(paper), paper["text"]).tolist() for paper in papers]


if __name__ == "__main__":
    traced = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, *_, **__: event.endswith("mlir_module_duration") and traced.append(event)
    )
    entrants = {"bertsum": OurBertsum, "trainer": OurBertsumInTraining, "coverage": OurCoverage}
    serve(entrants | {"general": General, "rouge": OurRouge}, traced.__len__)
