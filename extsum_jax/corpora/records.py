"""Any file of records, read by the format that its name gives."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats.json_records import json_records
from extsum_jax.corpora.formats.tables import delimited_records, parquet_records
from extsum_jax.corpora.paths import format_suffix
from extsum_jax.corpora.streams import Place, Record, archive_members, first_bytes, open_bytes
from extsum_jax.errors import InputError

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_ARCHIVE_SUFFIXES = (".tar", ".tgz", ".zip")
CORPUS_SUFFIXES = (*_JSON_SUFFIXES, ".csv", ".tsv", ".parquet", *_ARCHIVE_SUFFIXES)
_JSON_OPENING = re.compile(rb"""\[?\s*\{\s*["'][^\n]*["']\s*:""")


def is_corpus_file(path: Path) -> bool:
    """Whether it holds records, gzipped or not. arXiv and PubMed keep JSON lines in ".txt"."""
    suffix = format_suffix(path)
    if suffix == ".txt" and path.is_file():
        return bool(_JSON_OPENING.match(first_bytes(path)))
    return suffix in CORPUS_SUFFIXES


def is_archive(path: Path) -> bool:
    return format_suffix(path) in _ARCHIVE_SUFFIXES


def records(path: Path, expected: Collection[str] = ()) -> Iterator[tuple[Place, Record]]:
    """Each record and where it starts. `expected` column names tell a header from a title."""
    suffix = format_suffix(path)
    if suffix in (".csv", ".tsv"):
        yield from delimited_records(path, expected or Fields().column_keys)
    elif suffix == ".parquet":
        yield from parquet_records(path)
    elif is_archive(path):
        yield from _archive_records(path)
    else:
        with open_bytes(path) as stream:
            yield from json_records(str(path), stream)


def _archive_records(path: Path) -> Iterator[tuple[Place, Record]]:
    found = False
    for name, member in archive_members(path):
        if Path(name).suffix.lower() in _JSON_SUFFIXES:
            found = True
            yield from json_records(name, member)
    if not found:
        raise InputError(f"{path}: the archive holds no JSON files; unpack it and name its folder")
