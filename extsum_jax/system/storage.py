"""Whole-file reads and writes, on a disk or in a bucket."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
import safetensors.numpy
from etils import epath
from etils.epath.backend import fsspec_backend
from safetensors import SafetensorError

from extsum_jax.errors import InputError

Location = str | os.PathLike[str]
AnyPath = TypeVar("AnyPath", Path, epath.Path)
Tensors = dict[str, np.ndarray]

# Has etils reach buckets through gcsfs, as corpora do, and not load TensorFlow for it.
os.environ.setdefault("EPATH_USE_TF", "0")


def is_remote(location: Location) -> bool:
    return "://" in os.fspath(location)


def is_descriptor(path: Path) -> bool:
    """Whether the path, such as /dev/stdout, stands for something that this process has open."""
    return os.fspath(path.absolute()).startswith(("/dev/fd/", "/dev/std", "/proc/"))


def absolute(location: Location) -> epath.Path:
    """epath's own `resolve` would turn gs://bucket into a folder under the current one."""
    return epath.Path(location) if is_remote(location) else epath.Path(location).resolve()


def open_for_writing(folder: epath.Path) -> None:
    """Refuse a folder that cannot be made or written in. Nothing is left behind."""
    if is_remote(folder):
        write_whole(probe := partial_path(folder), b"")
        # Other hosts and other clients write here too, so no listing stays true.
        fsspec_backend.fs(folder).dircache.use_listings_cache = False
        with _bucket_errors(folder):
            probe.unlink()
        return
    try:
        nearest = next(path for path in [folder, *folder.parents] if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder} ({error.strerror}); name another") from error


def read_tensors(path: epath.Path) -> Tensors:
    return parse_tensors(path.read_bytes(), path) if path.exists() else {}


def parse_tensors(content: bytes, path: epath.Path) -> Tensors:
    """The tensors in what was read from `path`."""
    try:
        return safetensors.numpy.load(content)
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}); copy it again") from error
    except KeyError as error:  # a type that NumPy lacks
        raise InputError(f"{path} holds tensors of type {error}; store them as float32") from error


def write_tensors(path: epath.Path, tensors: Tensors) -> None:
    if tensors:
        write_whole(path, tensor_bytes(tensors))


def tensor_bytes(tensors: Tensors) -> bytes:
    # safetensors would write a strided view's memory as it lies.
    return safetensors.numpy.save({key: np.asarray(tensors[key], order="C") for key in tensors})


def write_whole(path: epath.Path, content: bytes) -> None:
    """A reader finds the old file or the new one, even if this process is killed."""
    if is_remote(path):  # where an object appears only once it is whole
        with _bucket_errors(path.parent):
            path.write_bytes(content)
        return
    partial = partial_path(path.parent)
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _bucket_errors(folder: epath.Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each cloud's client has its own errors
        raise InputError(
            f"cannot write in {folder} ({' '.join(str(error).split())[:200]}). Check that the "
            "bucket exists, and that this machine's account and access scopes may write to it."
        ) from error


def partial_path(folder: AnyPath) -> AnyPath:
    """A name to write under, which nothing reads."""
    return folder / f".{uuid.uuid4().hex}.partial"
