"""A checkpoint's tensors, from safetensors, whole or sharded, or from Flax's msgpack."""

import json
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (lets NumPy read bfloat16 checkpoints)
import numpy as np
from flax.serialization import msgpack_restore
from flax.traverse_util import flatten_dict
from safetensors import SafetensorError, safe_open

from extsum_jax.errors import InputError
from extsum_jax.system.hub import first_file, model_folder

_WHOLE, _INDEX, _FLAX = "model.safetensors", "model.safetensors.index.json", "flax_model.msgpack"
_CONVERT = (
    "import sys, transformers as t; "
    "[c.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2]) "
    "for c in (t.AutoModel, t.AutoTokenizer)]"
)
Readers = dict[str, Callable[[], np.ndarray]]


class Weights:
    """Tensors are named and laid out as in PyTorch, whichever the file."""

    def __init__(self, model: str) -> None:
        path = first_file(model, (_WHOLE, _INDEX, _FLAX))
        if path is None:
            command = shlex.join(["python", "-c", _CONVERT, model, "converted"])
            raise InputError(
                f"{model} has no {_WHOLE}, whole or sharded, and no {_FLAX}. Pickled weights are "
                "never read. If you trust them, convert them where PyTorch is installed, and set "
                f"encoder.name=./converted:\n{command}"
            )
        self._readers: Readers = {}
        for file in _shards(model, path) if path.name == _INDEX else [path]:
            try:
                self._readers |= _flax(file) if path.name == _FLAX else _safetensors(file)
            except (SafetensorError, ValueError) as error:
                raise InputError(f"{file} is damaged ({error}); download it again") from error
        self.names = list(self._readers)

    def read(self, name: str) -> np.ndarray:
        return self._readers[name]()


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}); download it again") from error


def _shards(model: str, index: Path) -> list[Path]:
    names = sorted(set(read_json(index).get("weight_map", {}).values()))
    folder = model_folder(model, [], [_INDEX, *names])
    return [folder / name for name in names]


def _safetensors(path: Path) -> Readers:
    file = safe_open(path, "np")
    return {name: partial(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118


def _flax(path: Path) -> Readers:
    tree = msgpack_restore(path.read_bytes())
    readers: Readers = {}
    if not isinstance(tree, dict):
        raise ValueError("it holds no tree of parameters")
    for (*module, leaf), tensor in flatten_dict(tree).items():
        name = ".".join([*module, "bias" if leaf == "bias" else "weight"])
        readers[name] = partial(np.transpose if leaf == "kernel" else np.asarray, tensor)
    return readers
