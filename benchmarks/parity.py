"""A pretrained encoder's outputs and gradients against transformers' PyTorch, in float32.

    python benchmarks/parity.py peers/bin/python answerdotai/ModernBERT-base --lengths 1100 300 90

The examples are cut from a real paper. We pack them into one row, and PyTorch runs each alone. A
difference is the largest of any element, as a share of the largest value in its tensor.
PyTorch in float64 shows how much of it is float32's own rounding.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict
from race import row

from extsum_jax.batching.batches import BatchLimits
from extsum_jax.batching.packing import pack
from extsum_jax.config import data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained

Results = dict[str, Any]  # the states, and each parameter's gradient


def our_results(name: str, inputs: Any) -> Results:
    pretrained = Pretrained(name)
    examples = np.split(inputs["tokens"], np.cumsum(inputs["lengths"])[:-1])
    count = len(inputs["tokens"])
    (batch,) = pack([{"tokens": ids} for ids in examples], count + 10, BatchLimits())

    def probed(params: Any, batch: Any, probe: jax.Array) -> Any:
        encoder = Encoder(EncoderSpec(pretrained.architecture))
        states = encoder.apply({"params": params}, batch, None)
        states = states[0, batch["serial"][0, :count].argsort()]
        return (states * probe).sum(), states

    differentiate = jax.jit(jax.grad(probed, has_aux=True))
    gradients, states = differentiate(pretrained.params(), batch, inputs["probe"])
    return flatten_dict(gradients, sep=".") | {"states": states}


def their_results(folder: Path) -> Results:
    """What torch_reference.py wrote."""
    gradients = flatten_dict(Pretrained(str(folder / "gradients")).params(), sep=".")
    return gradients | {"states": np.load(folder / "states.npy")}


def differences(found: Results, wanted: Results) -> dict[str, float]:
    # Not every reference has sentence types, and a key's bias has no gradient but rounding.
    names = [name for name in wanted if "token_type" not in name and "key.bias" not in name]
    return {n: float(np.abs(found[n] - wanted[n]).max() / np.abs(wanted[n]).max()) for n in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", help="the Python of the peers' venv")
    parser.add_argument("encoder")
    parser.add_argument("--lengths", type=int, nargs="+", default=[300, 90, 40])
    given = parser.parse_args()
    pretrained = Pretrained(given.encoder)
    vocabulary, paper = pretrained.vocabulary(), next(iter(Corpus(data_path("elife/test*"))))
    stream = (token for sentence in vocabulary.encode([paper])[0] for token in sentence.ids)
    tokens = [
        token
        for length in given.lengths
        for token in (vocabulary.cls, *(next(stream) for _ in range(length - 2)), vocabulary.sep)
    ]
    probe = np.random.default_rng(0).normal(size=(len(tokens), pretrained.architecture.width))
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/inputs", tokens=tokens, lengths=given.lengths, probe=np.float32(probe))
        script = Path(__file__).parent / "entrants" / "torch_reference.py"
        theirs = {}
        for dtype in ("float32", "float64"):
            subprocess.run([given.peers, script, given.encoder, folder, dtype], check=True)
            theirs[dtype] = their_results(Path(folder))
        ours = our_results(given.encoder, np.load(f"{folder}/inputs.npz"))
    print("| Compared | States | Median gradient | Worst gradient |\n|---|---|---|---|")
    for title, pair in {
        "ours, PyTorch": (ours, theirs["float32"]),
        "ours, PyTorch in float64": (ours, theirs["float64"]),
        "PyTorch, PyTorch in float64": (theirs["float32"], theirs["float64"]),
    }.items():
        found = differences(*pair)
        figures = found.pop("states"), np.median(list(found.values())), max(found.values())
        row(title, *(f"{figure:.1e}" for figure in figures))


if __name__ == "__main__":
    main()
