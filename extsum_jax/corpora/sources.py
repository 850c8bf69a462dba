"""What one spec names: a set of files, or a split of a TFDS dataset."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple, Self, cast

from extsum_jax.corpora.dialects.talksumm import holds_labels
from extsum_jax.corpora.formats.pairs import Pair, find_pairs, pair_beside
from extsum_jax.corpora.paths import expand_paths, format_suffix
from extsum_jax.corpora.records import CORPUS_SUFFIXES, is_corpus_file
from extsum_jax.corpora.streams import Position, Row, open_bytes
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
        paths = expand_paths(spec)
        files = cls.among(paths)
        if len(paths) == 1 and not (files.records or files.labels):
            files = files._replace(pairs=pair_beside(paths[0]))
        if not any(files):
            kind = f"a {format_suffix(paths[0])!r} file is no corpus"
            raise InputError(
                f"{spec}: {'holds no corpus' if paths[1:] else kind}; give"
                f" {', '.join(CORPUS_SUFFIXES)} files, or paired ones such as test.source and"
                " test.target"
            )
        return files

    @classmethod
    def among(cls, paths: Sequence[Path]) -> Self:
        labels = [path for path in paths if holds_labels(path)]
        others = sorted(set(paths) - set(labels))
        records = [path for path in others if is_corpus_file(path)]
        pairs = find_pairs(sorted(set(others) - set(records)))
        if records:
            pairs = [pair for pair in pairs if pair.text and pair.summaries]
        return cls(records, pairs, labels)

    @property
    def paths(self) -> list[Path]:
        paired = [path for pair in self.pairs for path in (pair.text, *pair.summaries) if path]
        return [*self.records, *paired, *self.labels]

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in self.paths:
            with open_bytes(path) as stream:
                digest.update(hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").digest())
        return digest.hexdigest()


class CatalogSplit:
    """TensorFlow is imported only once one of these is made."""

    def __init__(self, name: str, split: str) -> None:
        from extsum_jax.corpora.formats.catalog import CatalogDataset

        self.name, self.split = name, split
        self.dataset = CatalogDataset(name)

    def rows(self) -> Iterator[Row]:
        for number, record in enumerate(self.dataset.records(self.split), 1):
            yield Position(f"tfds:{self.name}:{self.split}", number, "example"), record

    def fingerprint(self) -> str:
        return self.dataset.fingerprint(self.split)


def open_source(spec: str, split: str) -> Files | CatalogSplit:
    if named := _TFDS_SPEC.fullmatch(spec):
        return CatalogSplit(named["name"], named["split"] or split)
    return Files.find(spec)
