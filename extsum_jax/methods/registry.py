"""The model families by name."""

from ml_collections import ConfigDict

from extsum_jax.config import base_config, require_choice
from extsum_jax.methods.base import Method
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.chunksumm.method import ChunkSumm
from extsum_jax.methods.coverage.method import Coverage

METHODS: dict[str, type[Method]] = {
    "bertsum": Bertsum,
    "chunksumm": ChunkSumm,
    "coverage": Coverage,
}


def new_config(method: str) -> ConfigDict:
    """The locked default config of a model family, for an experiment to change."""
    require_choice("method", method, METHODS)
    config = base_config()
    config.method = method
    METHODS[method].configure(config)
    return config.lock()
