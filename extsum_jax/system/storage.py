"""Whole-file reads and writes, on a disk or in a bucket."""

import os
import uuid
from pathlib import Path
from typing import TypeVar

import numpy as np
import safetensors.numpy
from etils import epath
from safetensors import SafetensorError

from extsum_jax.errors import InputError

Location = str | os.PathLike[str]
AnyPath = TypeVar("AnyPath", Path, epath.Path)
Tensors = dict[str, np.ndarray]


def is_remote(location: Location) -> bool:
    return "://" in os.fspath(location)


def absolute(location: Location) -> epath.Path:
    """epath's own `resolve` would turn gs://bucket into a folder under the current one."""
    return epath.Path(location) if is_remote(location) else epath.Path(location).resolve()


def read_tensors(path: epath.Path) -> Tensors:
    try:
        return safetensors.numpy.load(path.read_bytes()) if path.exists() else {}
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}); copy it again") from error


def write_tensors(path: epath.Path, tensors: Tensors) -> None:
    if tensors:
        write_whole(path, tensor_bytes(tensors))


def tensor_bytes(tensors: Tensors) -> bytes:
    # safetensors would write a strided view's memory as it lies.
    return safetensors.numpy.save({key: np.asarray(tensors[key], order="C") for key in tensors})


def write_whole(path: epath.Path, content: bytes) -> None:
    """A reader finds the old file or the new one, even if this process is killed."""
    partial = partial_path(path.parent)
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def partial_path(folder: AnyPath) -> AnyPath:
    """A name to write under, which nothing reads."""
    return folder / f".{uuid.uuid4().hex}.partial"
