"""The files in a tar or zip archive. Nothing is unpacked to disk."""

import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from extsum_jax.corpora.paths import format_suffix, is_hidden
from extsum_jax.corpora.streams import open_bytes
from extsum_jax.errors import InputError

ARCHIVE_SUFFIXES = (".tar", ".tgz", ".zip")


def is_archive(path: Path) -> bool:
    return format_suffix(path) in ARCHIVE_SUFFIXES


def archive_members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of each file that is not hidden."""
    with open_bytes(path) as stream:
        members = _zip_members if format_suffix(path) == ".zip" else _tar_members
        try:
            for name, member in members(stream):
                if not is_hidden(Path(name).name):
                    yield f"{path}/{name}", member
        except RuntimeError:  # how zipfile refuses a password or a rare compression
            raise InputError(f"{path}: cannot be opened; unpack it and name its folder") from None


def _zip_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, archive.open(member)


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, cast(IO[bytes], archive.extractfile(member))
