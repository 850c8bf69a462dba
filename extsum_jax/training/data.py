"""From the training split to the prepared dataset."""

import hashlib
import logging
import time
from collections.abc import Iterator
from importlib.metadata import version
from itertools import chain

import jax
import numpy as np
from etils import epath
from jax.experimental.multihost_utils import process_allgather
from ml_collections import ConfigDict
from tqdm import tqdm

from extsum_jax.batching.batches import PreparedDocument
from extsum_jax.config import base_config, flatten, is_public
from extsum_jax.corpora.splits import TrainingSplit
from extsum_jax.datasets.prepared import (
    FILES,
    Prepared,
    open_prepared,
    unwritten_files,
    write_files,
)
from extsum_jax.document import in_groups
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.registry import METHODS, code_digest
from extsum_jax.saved.files import TABLES
from extsum_jax.system.cache import cache_dir, source_code
from extsum_jax.system.storage import (
    Tensors,
    absolute,
    open_for_writing,
    read_tensors,
    tensor_bytes,
    write_tensors,
)
from extsum_jax.system.tensorflow import tf
from extsum_jax.system.workers import spread

logger = logging.getLogger(__name__)
_POLL_SECONDS = 1
# The code and libraries that decide what an example holds.
_SHAPING_PACKAGES = ("readers", "corpora", "rouge", "batching", "methods")
_SHAPING_CODE = ("document.py", *(f"{name}/**/*.py" for name in _SHAPING_PACKAGES))
_SHAPING_LIBRARIES = ("sentencex", "tokenizers")


def cached_tables(config: ConfigDict, documents: TrainingSplit) -> Tensors:
    """The method's tables for this corpus, which are counted only once."""
    path = _keyed_folder(config, documents) / TABLES
    if path.exists():
        return read_tensors(path)
    tables = METHODS[config.method].fit_tables(config, documents)
    if tables:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_tensors(path, tables)
    return tables


def prepared_root(config: ConfigDict) -> epath.Path:
    return absolute(config.runtime.prepared_dir or cache_dir() / "prepared")


def prepared_folder(method: Method, documents: TrainingSplit) -> epath.Path:
    """Named by a hash of everything that shapes the examples, so a stale one is never found."""
    vocabulary, tables = method.blueprint.vocabulary, method.blueprint.tables
    tokenizer = vocabulary.json.encode() if vocabulary else b""
    return _keyed_folder(
        method.config, documents, tokenizer, tensor_bytes(tables), method.preparing_weights()
    )


def prepare_shard(
    method: Method, documents: TrainingSplit, folder: epath.Path, index: int, count: int
) -> Prepared | None:
    """Write what is missing of the shard. Returns the dataset if it is now complete."""
    if files := [file for file in unwritten_files(folder) if file % count == index]:
        open_for_writing(folder)
        try:
            write_files(folder, files, _prepared_documents(method, documents, set(files)))
        except tf.errors.OpError as error:
            raise InputError(f"cannot write the prepared data: {error.message}") from error
    return open_prepared(folder)


def prepare_together(
    method: Method, documents: TrainingSplit, run: epath.Path, earlier: str, examples: int
) -> Prepared:
    """A dataset that every host can open; failing that, each host writes its share of one.

    A resumed run prefers its `earlier` one, so that an upgrade does not change its `examples`.
    """
    folder = prepared_folder(method, documents)
    prepared = (
        (earlier and _on_every_host(epath.Path(earlier)))
        or _on_every_host(folder)
        or _write_together(method, documents, folder, run)
    )
    if not prepared.examples:
        raise InputError(f"{', '.join(method.config.data.train)}: no text to train on")
    if earlier and prepared.examples != examples:
        raise InputError(
            f"this run's prepared data ({earlier}) is gone, and this version of "
            "extsum-jax prepares it differently. Pass the run as --init, with a new --workdir."
        )
    return prepared


def _on_every_host(folder: epath.Path) -> Prepared | None:
    prepared = open_prepared(folder)
    return prepared if process_allgather(np.array(prepared is not None)).all() else None


def _write_together(
    method: Method, documents: TrainingSplit, folder: epath.Path, run: epath.Path
) -> Prepared:
    if jax.process_count() > 1 and not method.config.runtime.prepared_dir:
        folder = run / "prepared" / folder.name  # the one place that all hosts are sure to see
    prepared = prepare_shard(method, documents, folder, jax.process_index(), jax.process_count())
    if prepared is None:
        logger.info("waiting for the other hosts to write %s, which all must see", folder)
    while prepared is None:  # JAX ends this process if another host dies
        time.sleep(_POLL_SECONDS)
        prepared = open_prepared(folder)
    return prepared


def _prepared_documents(
    method: Method, documents: TrainingSplit, files: set[int]
) -> Iterator[PreparedDocument]:
    wanted = documents.numbered(lambda place: place % FILES in files)
    groups = in_groups(tqdm(wanted, "preparing", disable=None), lambda item: item[1])
    apply = map if method.preparing_weights() else spread  # workers have no accelerator
    return chain.from_iterable(apply(method.prepared_documents, groups))


def _keyed_folder(config: ConfigDict, documents: TrainingSplit, *extras: bytes) -> epath.Path:
    added = flatten(config).keys() - flatten(base_config()).keys()
    if not code_digest(config.method):  # a researcher's examples may depend on any key they add
        added = {key for key in added if key.startswith(("examples.", "labels."))}
    shaping = [(key, value) for key, value in sorted(flatten(config).items()) if key in added]
    settings = [config.method, is_public(config, "train"), shaping]
    libraries = list(map(version, _SHAPING_LIBRARIES))
    digest = hashlib.sha256(repr([settings, libraries, documents.fingerprint()]).encode())
    for content in [*source_code(*_SHAPING_CODE), *extras]:
        digest.update(hashlib.sha256(content).digest())
    return prepared_root(config) / f"{config.method.rpartition(':')[2]}-{digest.hexdigest()[:20]}"
