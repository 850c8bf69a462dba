"""What one spec names: a set of files, or a split of a TFDS dataset."""

import hashlib
import re
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple, Self, cast

from extsum_jax.corpora.dialects.talksumm import holds_labels
from extsum_jax.corpora.formats.pairs import Pair, find_pairs
from extsum_jax.corpora.paths import expand_paths, format_suffix
from extsum_jax.corpora.records import CORPUS_SUFFIXES, is_corpus_file
from extsum_jax.corpora.streams import Place, Record, open_bytes
from extsum_jax.errors import InputError

# A version and a slice both hold colons: tfds:cnn_dailymail:3.4.0:train[:100]
_TFDS_SPEC = re.compile(r"tfds:(?P<name>[^:]+(?::\d[\d.*]*)?)(?::(?P<split>.+))?")


class Files(NamedTuple):
    records: list[Path]
    pairs: list[Pair]
    labels: list[Path]  # TalkSumm's

    @classmethod
    def find(cls, spec: str) -> Self:
        """Other files in a folder, such as its README, are passed over."""
        files = expand_paths(spec)
        labels = [file for file in files if holds_labels(file)]
        others = sorted(set(files) - set(labels))
        records = [file for file in others if is_corpus_file(file)]
        others = sorted(set(others) - set(records))
        pairs = find_pairs(others)
        if len(files) == 1 and others:
            beside = find_pairs([path for path in files[0].parent.iterdir() if path.is_file()])
            pairs = [pair for pair in beside if pair.text == files[0]]
        if records:
            pairs = [pair for pair in pairs if pair.text and pair.summaries]
        if not (records or pairs or labels):
            kind = (
                "holds no corpus"
                if files[1:]
                else f"a {format_suffix(files[0])!r} file is no corpus"
            )
            raise InputError(
                f"{spec}: {kind}; give {', '.join(CORPUS_SUFFIXES)} files, or paired ones such as"
                " test.source and test.target"
            )
        return cls(records, pairs, labels)

    def fingerprint(self) -> str:
        paired = [file for pair in self.pairs for file in (pair.text, *pair.summaries) if file]
        digest = hashlib.sha256()
        for path in [*self.records, *paired, *self.labels]:
            with open_bytes(path) as stream:
                digest.update(hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").digest())
        return digest.hexdigest()


class CatalogSplit:
    """TensorFlow is imported only once one of these is made."""

    def __init__(self, name: str, split: str) -> None:
        from extsum_jax.corpora.formats.catalog import CatalogDataset

        self.name, self.split = name, split
        self.dataset = CatalogDataset(name)

    def records(self) -> Iterator[tuple[Place, Record]]:
        for number, record in enumerate(self.dataset.records(self.split), 1):
            yield Place(f"tfds:{self.name}:{self.split}", number, "example"), record

    def fingerprint(self) -> str:
        return self.dataset.fingerprint(self.split)


def open_source(spec: str, split: str) -> Files | CatalogSplit:
    if named := _TFDS_SPEC.fullmatch(spec):
        return CatalogSplit(named["name"], named["split"] or split)
    return Files.find(spec)
