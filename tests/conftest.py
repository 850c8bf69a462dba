import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import settings

from extsum_jax.system.cache import use_compilation_cache

os.environ.setdefault("JAX_PLATFORMS", "cpu")
# Subprocesses inherit it, so they share compiled programs and leave the user's cache alone.
_CACHE = tempfile.TemporaryDirectory(prefix="extsum-tests-")
os.environ["EXTSUM_CACHE"] = _CACHE.name
use_compilation_cache()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

QUICKSTART = Path(__file__).parents[1] / "extsum_jax" / "resources" / "quickstart"


def pytest_addoption(parser):
    about = "fail the tests that cannot reach the Hugging Face hub, instead of skipping them"
    parser.addoption("--require-hub", action="store_true", help=about)


@pytest.fixture(scope="session")
def quickstart():
    return QUICKSTART


@pytest.fixture(scope="session")
def micro_encoder(tmp_path_factory):
    """A folder with a random two-layer BERT of width 16, whose vocabulary is the quick start's."""
    folder = tmp_path_factory.mktemp("encoder")
    text = "".join(path.read_text() for path in sorted(QUICKSTART.glob("*.jsonl"))).lower()
    words = sorted(set("".join(c if c.isalnum() else " " for c in text).split()))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", "eureka", *words]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    settings = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
        "max_position_embeddings": 512,
    }
    (folder / "config.json").write_text(json.dumps(settings))

    random = np.random.default_rng(0)
    tensors = {
        f"embeddings.{name}_embeddings.weight": random.normal(0, scale, (rows, 16))
        for name, rows, scale in (
            ("word", len(vocabulary), 1),
            ("position", 512, 0.05),
            ("token_type", 2, 0.05),
        )
    }
    norms = ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        shapes = {f"attention.self.{name}": (16, 16) for name in ("query", "key", "value")}
        shapes |= {
            "attention.output.dense": (16, 16),
            "intermediate.dense": (32, 16),
            "output.dense": (16, 32),
        }
        for name, shape in shapes.items():
            tensors[f"{layer}.{name}.weight"] = random.normal(0, 0.15, shape)
            tensors[f"{layer}.{name}.bias"] = random.normal(0, 0.02, shape[0])
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name in norms:
        tensors |= {f"{name}.LayerNorm.gamma": np.ones(16), f"{name}.LayerNorm.beta": np.zeros(16)}
    tensors = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def micro_settings(micro_encoder):
    """Changes to the quickstart config that make it train in a moment."""
    return {
        "encoder.name": str(micro_encoder),
        "encoder.layers": 1,
        "data.limits": (24, 4, 4),
        "train.epochs": 3,
        "train.learning_rate": 3e-3,
        "runtime.precision": "float32",
        "runtime.log_every": 1,
    }


@pytest.fixture(scope="session")
def micro_run(micro_settings, tmp_path_factory):
    """A finished BERTSUM run of 9 steps."""
    import extsum_jax

    workdir = tmp_path_factory.mktemp("runs") / "micro"
    extsum_jax.train("quickstart", workdir, micro_settings)
    return workdir


@pytest.fixture
def use_workers(monkeypatch):
    """Once it is called, a worker does all but the first item of a job, however short."""
    from extsum_jax.system import workers

    def use():
        monkeypatch.setattr(workers, "_SECONDS_PER_WORKER", 0)
        monkeypatch.setattr("loky.cpu_count", lambda: 2)
        monkeypatch.setattr(workers._Worker, "has_room", lambda worker: not worker._trial.result())

    return use


@pytest.fixture
def extsum(capsys):
    """Runs the command line in this process, and returns (status, stdout, stderr)."""
    import logging

    from extsum_jax.cli.main import main

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    yield run
    logger = logging.getLogger("extsum_jax")
    logger.handlers, logger.propagate = [], True


@pytest.fixture(scope="session")
def pretrained(pytestconfig):
    """Opens an encoder from the hub. If it cannot, the test skips, or with --require-hub fails."""
    from extsum_jax.encoder.pretrained import Pretrained
    from extsum_jax.errors import InputError
    from extsum_jax.system.hub import model_folder

    def open_encoder(name, layers=0, weights=True):
        try:
            model_folder(name, [], ["model.safetensors"] if weights else ["vocab.txt"])
        except InputError as error:
            (pytest.fail if pytestconfig.getoption("require_hub") else pytest.skip)(str(error))
        return Pretrained(name, layers)

    return open_encoder
