"""Any file of records, read by the format that its name gives."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import IO

from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats.archives import ARCHIVE_SUFFIXES, archive_members, is_archive
from extsum_jax.corpora.formats.delimited import delimited_rows
from extsum_jax.corpora.formats.json_records import json_rows
from extsum_jax.corpora.formats.parquet import parquet_rows
from extsum_jax.corpora.formats.xlsx import xlsx_rows
from extsum_jax.corpora.paths import format_suffix
from extsum_jax.corpora.streams import Position, Record, Row, decompressed, first_bytes, open_bytes
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)

# Each takes a file's name, its content, and the column names that tell a header from a title.
FORMATS: dict[str, Callable[[str, IO[bytes], Collection[str]], Iterator[Row]]] = {
    ".json": json_rows,
    ".jsonl": json_rows,
    ".ndjson": json_rows,
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".xlsx": xlsx_rows,
    ".parquet": parquet_rows,
}
CORPUS_SUFFIXES = (*FORMATS, *ARCHIVE_SUFFIXES)
_JSON_OPENING = re.compile(rb"""\[?\s*\{\s*["'][^\n]*["']\s*:""")


def is_corpus_file(path: Path) -> bool:
    """Whether it holds records, compressed or not. arXiv and PubMed keep JSON lines in ".txt"."""
    suffix = format_suffix(path)
    if suffix == ".txt" and path.is_file():
        try:
            return opens_as_json(path)
        except InputError:
            return True  # reading it will say what is wrong, and stop no other file
    return suffix in CORPUS_SUFFIXES


def opens_as_json(path: Path) -> bool:
    with open_bytes(path) as stream:
        return bool(_JSON_OPENING.match(first_bytes(stream)))


def rows(path: Path, expected: Collection[str] = ()) -> Iterator[Row]:
    """Each record, or what is wrong with it, and where it starts."""
    expected = expected or Fields().column_keys
    if is_archive(path):
        yield from _archive_rows(path, expected)
        return
    with open_bytes(path) as stream:
        yield from FORMATS.get(format_suffix(path), json_rows)(str(path), stream, expected)


def records(path: Path, expected: Collection[str] = ()) -> Iterator[tuple[Position, Record]]:
    """Like `rows`, for a file in which every record must be sound."""
    for position, record in rows(path, expected):
        if isinstance(record, InputError):
            raise record
        yield position, record


def _archive_rows(path: Path, expected: Collection[str]) -> Iterator[Row]:
    found, others = False, []
    for name, member in archive_members(path):
        with decompressed(name, member) as stream:
            read = FORMATS.get(format_suffix(name))
            if format_suffix(name) == ".txt" and _JSON_OPENING.match(first_bytes(stream)):
                read = json_rows
                stream.seek(0)
            if read:
                found = True
                yield from read(name, stream, expected)
            else:
                others.append(name)
    if not found:
        raise InputError(f"{path}: the archive holds no records; unpack it and name its folder")
    if others:
        logger.info(
            "files of other types passed over: %d (the first is %s)", len(others), others[0]
        )
