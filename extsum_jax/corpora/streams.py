"""Files opened for reading, with failures that name the file and line."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from extsum_jax.errors import InputError
from extsum_jax.readers.decoding import decode_stream
from extsum_jax.readers.limits import MAX_TEXT_FILE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_CHARACTERS = MAX_TEXT_FILE_BYTES
_DECOMPRESSORS: dict[str, Any] = {
    ".gz": gzip,
    ".tgz": gzip,
    ".xz": lzma,
    ".bz2": bz2,
    ".zst": zstd,
}
_DAMAGE = (
    *(EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError),
    *(tarfile.TarError, zipfile.BadZipFile),
)


class Position(NamedTuple):
    """Where a record starts."""

    file: str
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}"


Record = dict[str, Any]  # one JSON object or table row of a corpus file
Row = tuple[Position, Record | InputError]  # a record, or why there is none at that position


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, decompressed as its name says."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    with file, decompressed(str(path), file) as stream:
        yield stream


@contextmanager
def decompressed(name: str, stream: IO[bytes]) -> Iterator[IO[bytes]]:
    codec = _DECOMPRESSORS.get(Path(name).suffix.lower())
    try:
        yield codec.open(stream) if codec else stream
    except _DAMAGE as error:
        raise InputError(f"{name}: damaged or cut short ({error}); fetch it again") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror or error})") from None


def text_lines(name: str, stream: IO[bytes]) -> Iterator[str]:
    """Each line with its ending. One that is longer than a record may be is refused."""
    last, number = "", 1
    for piece in decode_stream(name, stream):
        *lines, last = io.StringIO(last + piece, newline="")
        yield from lines
        number += len(lines)
        if len(last) > MAX_RECORD_CHARACTERS:
            raise too_long(Position(name, number))
    if last:
        yield last


def file_lines(path: Path) -> Iterator[str]:
    with open_bytes(path) as stream:
        yield from text_lines(str(path), stream)


def first_bytes(stream: IO[bytes]) -> bytes:
    """Enough of a file's start to tell its format, less a byte-order mark and UTF-16's zeros."""
    return stream.read(512).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")


def too_long(position: Position) -> InputError:
    return InputError(
        f"{position}: too large, with more than {MAX_RECORD_CHARACTERS:,} characters in one record."
        " Give each document a line or row of its own, and close every quote."
    )
