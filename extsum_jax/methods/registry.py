"""The model families by name: ours, and those in researchers' own files."""

import sys

from ml_collections import ConfigDict

from extsum_jax.config import base_config
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.chunksumm.method import ChunkSumm
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.methods.own_code import import_method

METHODS: dict[str, type[Method]] = {
    "bertsum": Bertsum,
    "chunksumm": ChunkSumm,
    "coverage": Coverage,
}
_CODE_DIGESTS: dict[str, str] = {}


def use_method(method: str) -> str:
    """Import `module:Class` or `path/to/file.py:Class`, so that models trained with it load.

    Returns the name that runs record. Nothing else imports a method: a model's files cannot.
    """
    module, _, class_name = method.rpartition(":")
    known = METHODS.get(method)
    if known and getattr(sys.modules.get(module), class_name, known) is known:  # not reloaded
        return method
    if ":" not in method:
        raise InputError(f"method must be {', '.join(METHODS)} or module:Class, not {method!r}")
    name, found, digest = import_method(method)
    if METHODS.get(name) is not found:  # else the files may be newer than the code that is running
        METHODS[name], _CODE_DIGESTS[name] = found, digest
    return name


def code_digest(method: str) -> str:
    """A hash of a researcher's own source files, for the key of whatever they shape."""
    return _CODE_DIGESTS.get(method, "")


def new_config(method: str) -> ConfigDict:
    """The locked default config of a model family, for an experiment to change."""
    config = base_config()
    config.method = use_method(method)
    if digest := code_digest(config.method):
        config.method_code = digest  # a hash, so that a run is not resumed with edited code
    METHODS[config.method].configure(config)
    return config.lock()
