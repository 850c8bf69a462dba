"""Our side of speed.py. A paper is {"text": sentences, "summary": sentences}."""

from typing import Any

import jax
import numpy as np
from serving import serve

import extsum_jax
from extsum_jax import Document
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.rouge.oracle import Oracle
from extsum_jax.rouge.scoring import rouge
from extsum_jax.rouge.words import stem_word
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.system.devices import fastest_precision, reuse_freed_memory
from extsum_jax.training.feed import training_layout
from extsum_jax.training.optimization import start_optimizing
from extsum_jax.training.start import Start, initial_params

Paper = dict[str, list[str]]


def document(paper: Paper) -> Document:
    return Document.from_sentences("paper", paper["text"], [paper["summary"]])


def picks(model: extsum_jax.Summarizer, papers: list[Paper], **length: int) -> list[Any]:
    return [summary.indices for summary in model.pipe([p["text"] for p in papers], **length)]


def untrained_bertsum(encoder: str, backend: str = "packed") -> tuple[Blueprint, Any]:
    config, pretrained = extsum_jax.new_config("bertsum"), Pretrained(encoder)
    config.encoder.backend = backend
    blueprint = Blueprint(config, pretrained.architecture, pretrained.vocabulary())
    kernel = np.random.default_rng(0).normal(0, 0.02, (pretrained.architecture.width, 1))
    head = {"score": {"kernel": np.float32(kernel), "bias": np.zeros(1, np.float32)}}
    return blueprint, {"encoder": pretrained.params(), "head": head}


class OurBertsum:
    def __init__(self, encoder: str, precision: str) -> None:
        blueprint, params = untrained_bertsum(encoder)
        self.model = Predictor(blueprint, precision).summarizer(jax.device_put(params))

    def summarize(self, papers: list[Paper]) -> list[Any]:
        return picks(self.model, papers, sentences=7)


class OurBertsumInTraining:
    def __init__(self, encoder: str, precision: str = "", backend: str = "packed") -> None:
        reuse_freed_memory()  # first, as in `extsum train`
        blueprint, params = untrained_bertsum(encoder, backend)
        self.method = Bertsum(blueprint, precision or fastest_precision())
        self.step, self.state = start_optimizing(self.method, params, 1000)

    def train(self, steps: list[list[dict[str, list[float]]]]) -> None:
        for chunks in steps:
            examples = [
                {name: np.array(chunk[name], "f4" if name == "labels" else "i4") for name in chunk}
                for chunk in chunks
            ]
            batches = self.method.batches(examples, training_layout())
            self.state, _ = self.step(self.state, batches, len(examples), 0)
        jax.block_until_ready(self.state)


class OurCoverage:
    def __init__(self) -> None:
        reuse_freed_memory()
        self.step = None

    def learn(self, papers: list[Paper]) -> None:
        """From scratch: count the priors, label the papers and train for one epoch."""
        stem_word.cache_clear()  # a repeated call must not find its work done
        config, documents = extsum_jax.new_config("coverage"), list(map(document, papers))
        self.predictor = Predictor(Blueprint(config, tables=Coverage.fit_tables(config, documents)))
        method, size = self.predictor.method, config.train.batch_size
        examples = [example for own in method.training_examples(documents) for example in own]
        layout = training_layout(config.runtime.tokens_per_device)
        steps = [examples[start : start + size] for start in range(0, len(examples), size)]
        if self.step is None:  # kept, so that a second call compiles nothing
            sample = method.batches(steps[0], layout)[0]
            params = initial_params(Start(method.blueprint, "", dict), method, sample)
            self.step, self.first = start_optimizing(method, params, len(steps))
        state = jax.tree.map(lambda array: array.copy(), self.first)
        for seed, step in enumerate(steps):
            state, _ = self.step(state, method.batches(step, layout), len(step), seed)
        self.model = self.predictor.summarizer(jax.block_until_ready(state.params))

    def summarize(self, papers: list[Paper]) -> list[Any]:
        return picks(self.model, papers)


class General:
    def __init__(self) -> None:
        self.model = extsum_jax.load()

    def summarize(self, papers: list[Paper]) -> list[Any]:
        return picks(self.model, papers)


class OurRouge:
    def label(self, papers: list[Paper]) -> list[list[int]]:
        return [Oracle(document(paper)).extract() for paper in papers]

    def score(self, papers: list[Paper]) -> list[list[float]]:
        return [rouge(document(paper), paper["text"][:7]).tolist() for paper in papers]


if __name__ == "__main__":
    traced = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, *_, **__: event.endswith("mlir_module_duration") and traced.append(event)
    )
    entrants = {"bertsum": OurBertsum, "trainer": OurBertsumInTraining, "coverage": OurCoverage}
    serve(entrants | {"general": General, "rouge": OurRouge}, traced.__len__)
