"""Optimizer steps of each full-scale config on its pretrained encoder: loss, time and peak memory.

    python benchmarks/full_scale_steps.py CORPUS CONFIG...
    python benchmarks/full_scale_steps.py CORPUS chunksumm_papers_trainable --tokens 20000

Each config repeats one step, so the loss should fall. The step is one document of `--tokens`
tokens, made by joining the corpus's first ones.
"""

import argparse
import resource
import time
from itertools import accumulate

import jax

from extsum_jax import Document, load_config
from extsum_jax.corpora.splits import open_splits
from extsum_jax.summarizing.summarizer import token_lengths
from extsum_jax.system.devices import reuse_freed_memory
from extsum_jax.training.feed import training_limits
from extsum_jax.training.optimization import start_optimizing
from extsum_jax.training.start import initial_params, starting_point


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("configs", nargs="+")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=900)
    arguments = parser.parse_args()
    reuse_freed_memory()
    split = open_splits([arguments.corpus], [], [], limits=(20, 1, 1)).train
    documents = list(split)
    for name in arguments.configs:
        config = load_config(name)
        start = starting_point(config, split)
        method = start.method
        texts = [text for document in documents for text in document.texts]
        joined = Document.from_sentences("joined", texts, documents[0].references)
        totals = accumulate(token_lengths(start.blueprint.vocabulary, joined))
        count = 1 + sum(total < arguments.tokens for total in totals)
        (examples,) = method.training_examples([joined.keep(range(count))])
        batches = method.batches(examples, training_limits())
        step, state = start_optimizing(method, initial_params(start, method, batches[0]), 20)
        losses = []
        for _ in range(arguments.steps):
            began = time.perf_counter()
            state, metrics = step(state, batches, len(examples), 0)
            losses.append(f"{float(metrics['loss']):.3f}")
        trainable = sum(array.size for array in jax.tree.leaves(state.trainable))
        print(
            f"{name}: {trainable / 1e6:.1f}M trainable, {sum(map(method.token_count, examples))} "
            f"tokens, loss {' '.join(losses)}, last step {time.perf_counter() - began:.1f} s, "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB",
            flush=True,
        )
        del step, state


if __name__ == "__main__":
    main()
