"""Datasets of the TFDS catalog, or any other in its on-disk format, as plain records."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from extsum_jax.errors import InputError
from extsum_jax.system.cache import cache_dir
from extsum_jax.system.tensorflow import tf, tfds

logger = logging.getLogger(__name__)


class CatalogDataset:
    """`name` is NAME[/CONFIG][:VERSION] under $TFDS_DATA_DIR, or a prepared dataset's folder."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._builder = _prepared_builder(name)

    @property
    def split_names(self) -> list[str]:
        return [str(name) for name in self._builder.info.splits]

    def records(self, split: str) -> Iterator[dict[str, Any]]:
        self._split_info(split)
        if self._builder.info.file_format == tfds.core.FileFormat.TFRECORD:
            # One file after another gives the order in which slices count examples.
            in_order = tfds.ReadConfig(interleave_cycle_length=1, try_autocache=False)
            examples = tfds.as_numpy(self._builder.as_dataset(split, read_config=in_order))
        else:
            examples = self._builder.as_data_source(split)
        try:
            yield from map(_plain, examples)
        except tf.errors.OpError as error:
            cause = error.message.splitlines()[0]
            raise InputError(f"tfds:{self._name}: damaged ({cause}); prepare it again") from None

    def fingerprint(self, split: str) -> str:
        """TFDS never changes a version's content; the sizes tell apart local rebuilds."""
        info = self._split_info(split)
        parts = self._builder.info.full_name, split, info.num_examples, int(info.num_bytes)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _split_info(self, split: str) -> Any:
        try:
            return self._builder.info.splits[split]
        except (AssertionError, KeyError, ValueError):
            raise InputError(
                f"tfds:{self._name} has no split {split!r}; write tfds:{self._name}:SPLIT with one"
                f" of {', '.join(self.split_names)}, or a slice such as train[:100]"
            ) from None


def _prepared_builder(name: str) -> Any:
    if (tfds.core.Path(name) / "dataset_info.json").exists():
        return tfds.builder_from_directory(name)
    data_dir = os.environ.get("TFDS_DATA_DIR")  # TFDS itself reads it only on import
    try:
        with suppress(tfds.core.DatasetNotFoundError):
            return tfds.core.read_only_builder.builder_from_files(name, data_dir=data_dir)
        root = tfds.builder(name, data_dir=data_dir).data_dir_root
    except (AssertionError, ValueError):
        raise InputError(
            f"tfds:{name}: no such dataset, config or version in $TFDS_DATA_DIR or the TFDS catalog"
        ) from None
    with _alone_in(str(root)):
        # Made anew, since it reads what another process has prepared meanwhile.
        builder = tfds.builder(name, data_dir=data_dir)
        if not builder.is_prepared():
            _prepare(name, builder)
    return builder


@contextmanager
def _alone_in(root: str) -> Iterator[None]:
    """Makes a job's tasks take turns. Datasets share a folder of downloads, and so one lock."""
    folder = cache_dir() if "://" in root else Path(root)  # buckets have no locks
    lock = filelock.FileLock(folder / ".extsum.lock")
    try:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            logger.info("waiting for another process to prepare its dataset in %s", root)
            lock.acquire(poll_interval=1)
    except (OSError, NotImplementedError) as error:
        raise InputError(
            f"{folder}: cannot prepare a dataset here ({error}); set TFDS_DATA_DIR elsewhere"
        ) from None
    try:
        yield
    finally:
        lock.release()


def _prepare(name: str, builder: Any) -> None:
    logger.warning("tfds:%s: downloading and preparing it in %s", name, builder.data_dir)
    try:
        with redirect_stdout(sys.stderr):
            builder.download_and_prepare()
    except Exception as error:  # each dataset runs its own download code
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"tfds:{name}: could not be prepared ({cause}); set TFDS_DATA_DIR to a prepared copy"
        ) from error


def _plain(value: Any) -> Any:
    """Tensors as the strings, numbers and lists that JSON would give."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tf.RaggedTensor):
        return _plain(value.to_list())
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value
