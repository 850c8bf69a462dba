"""The prepared TFDS dataset: one record per document, holding its labelled examples."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from etils import epath

from extsum_jax.batching.batches import PreparedDocument
from extsum_jax.system.cache import cache_dir
from extsum_jax.system.storage import is_remote, partial_path, tensor_bytes, write_whole
from extsum_jax.system.tensorflow import tf, tfds

VERSION = "1.0.0"
# A fixed count makes the dataset the same however many processes write it. Reading the files in a
# new order each epoch also mixes a corpus that outgrows the shuffle buffer.
FILES = 64
_NAME = "extsum"
_SUMMARY = "prepared.json"


def _features() -> Any:
    # Each example is a safetensors blob, so a method may give its arrays any names and shapes.
    examples = tfds.features.Sequence(tfds.features.Tensor(shape=(), dtype=tf.string))
    return tfds.features.FeaturesDict({"id": tfds.features.Text(), "examples": examples})


@dataclass(frozen=True)
class Prepared:
    folder: epath.Path
    documents: int
    examples: int
    bytes: int


def unwritten_files(folder: epath.Path) -> list[int]:
    written = {path.name for path in folder.iterdir()} if folder.exists() else set()
    return [file for file in range(FILES) if _receipt(folder, file).name not in written]


def write_files(
    folder: epath.Path, files: Sequence[int], records: Iterable[PreparedDocument]
) -> None:
    """Document n goes into file n % FILES. A file counts as written only once its receipt is."""
    folder.mkdir(parents=True, exist_ok=True)
    features = _features()
    counts = {file: Counter(documents=0, examples=0, bytes=0) for file in files}
    with ExitStack() as cleanup:
        # TensorFlow is given only local files: its client for buckets is not the one we use.
        drafts = folder
        if is_remote(folder):
            drafts = epath.Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        partial = {file: partial_path(drafts) for file in files}
        with ExitStack() as stack:
            writers = {}
            for file, path in partial.items():
                cleanup.callback(path.unlink, missing_ok=True)
                writers[file] = stack.enter_context(tf.io.TFRecordWriter(str(path)))
            for place, id, examples in records:
                name, blobs = id.encode(errors="replace"), list(map(tensor_bytes, examples))
                record = features.serialize_example({"id": name, "examples": blobs})
                writers[place % FILES].write(record)
                counts[place % FILES].update(documents=1, examples=len(blobs), bytes=len(record))
        for file, path in partial.items():
            final = folder / f"{_NAME}-train.tfrecord-{file:05}-of-{FILES:05}"
            if is_remote(folder):
                write_whole(final, path.read_bytes())
            else:
                path.replace(final)
            write_whole(_receipt(folder, file), json.dumps(counts[file]).encode())


def on_disk(prepared: Prepared) -> epath.Path:
    """The dataset's folder or, for one in a bucket, its copy in the cache."""
    if not is_remote(prepared.folder):
        return prepared.folder
    copy = epath.Path(cache_dir() / "copies" / prepared.folder.name)
    copy.mkdir(parents=True, exist_ok=True)
    for path in prepared.folder.iterdir():
        wanted = path != prepared.folder and not path.name.startswith("receipt")
        if wanted and not (copy / path.name).exists():
            write_whole(copy / path.name, path.read_bytes())
    return copy


def open_prepared(folder: epath.Path) -> Prepared | None:
    """The dataset, once all of its files have been written."""
    if not (folder / _SUMMARY).exists():
        if unwritten_files(folder):
            return None
        _write_metadata(folder)
    return Prepared(folder, **json.loads((folder / _SUMMARY).read_text()))


def _write_metadata(folder: epath.Path) -> None:
    """Several processes may do this at once: each writes the same bytes, and whole files only."""
    receipts = [json.loads(_receipt(folder, file).read_text()) for file in range(FILES)]
    totals = {key: sum(receipt[key] for receipt in receipts) for key in receipts[0]}
    identity = tfds.core.DatasetIdentity(_NAME, tfds.core.Version(VERSION), str(folder), "")
    info = tfds.core.DatasetInfo(builder=identity, features=_features())
    info.set_file_format("tfrecord")
    lengths = [receipt["documents"] for receipt in receipts]
    info.set_splits(tfds.core.SplitDict([tfds.core.SplitInfo("train", lengths, totals["bytes"])]))
    with tempfile.TemporaryDirectory() as drafts:
        info.write_to_directory(drafts)
        for draft in epath.Path(drafts).iterdir():
            write_whole(folder / draft.name, draft.read_bytes())
    write_whole(folder / _SUMMARY, json.dumps(totals).encode())


def _receipt(folder: epath.Path, file: int) -> epath.Path:
    return folder / f"receipt-{file:05}.json"
