"""A file, or the bytes of one, becomes a Document."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.catalog import TEXT, Format, detect_format, named_format
from extsum_jax.readers.conversations.tags import with_speakers
from extsum_jax.readers.decoding import decode
from extsum_jax.readers.limits import MAX_BINARY_FILE_BYTES, check_size


def read_document(path: Path, input_format: str | None = None) -> Document:
    """Unless `input_format` names it, the suffix and first bytes give the format.

    A file of no known format is plain text. The id is the path.
    """
    try:
        check_size(str(path), path.stat().st_size, MAX_BINARY_FILE_BYTES, "bytes")
        with path.open("rb") as file:  # a pipe or a device has no size to check
            data = file.read(MAX_BINARY_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from error
    document = document_from_bytes(str(path), data, path.suffix, input_format, path.parent)
    return replace(document, path=path.absolute())


def document_from_bytes(
    id: str,
    data: bytes,
    suffix: str = "",
    input_format: str | None = None,
    folder: Path | None = None,
) -> Document:
    """The document in a file's bytes. It may include other files from `folder`, and no others."""
    format = named_format(input_format) if input_format else detect_format(data, suffix)
    _require_reader(id, format)
    check_size(id, len(data), format.limit, "bytes")
    return _read(id, format, decode(id, data) if format.takes_text else data, folder)


def document_from_text(id: str, text: str, input_format: str | None = None) -> Document:
    """The document in a string, which is plain text unless `input_format` says otherwise."""
    format = named_format(input_format) if input_format else TEXT
    _require_reader(id, format)
    check_size(id, len(text))
    return _read(id, format, text if format.takes_text else text.encode(errors="replace"), None)


def _require_reader(id: str, format: Format) -> None:
    if not format.reader:
        raise InputError(f"{id}: this is {format.name}, which is not supported. {format.remedy}")


def _read(id: str, format: Format, content: str | bytes, folder: Path | None) -> Document:
    module, _, function = format.reader.rpartition(".")
    read = getattr(import_module(f"{__package__}.{module}"), function)
    return with_speakers(read(id, content, folder) if format.includes_files else read(id, content))
