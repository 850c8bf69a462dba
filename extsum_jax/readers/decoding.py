"""Bytes become text: documents, tables and records all come through here."""

import codecs
import io
import logging
from collections.abc import Iterator
from itertools import chain
from typing import IO

import chardet
import webencodings

from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_NO_CODEC = ("replacement", "x-user-defined")  # labels that only browsers know
_BLOCK_BYTES = 1 << 20


def decode(name: str, data: bytes, charset: str | None = None) -> str:
    """All of `decode_stream`'s text at once."""
    return "".join(decode_stream(name, io.BytesIO(data), charset))


def decode_stream(name: str, stream: IO[bytes], charset: str | None = None) -> Iterator[str]:
    """The text, in pieces: UTF-8, UTF-16, or else Windows-1252. Line ends are kept as they are.

    The `charset` that a web page or a mail declares takes the place of Windows-1252.
    """
    declared = webencodings.lookup(charset or "")
    legacy = declared.codec_info.name if declared and declared.name not in _NO_CODEC else "cp1252"
    encoding, is_damaged = "ascii", False
    blocks = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES), b"")
    for block in chain(blocks, [b""]):
        if encoding == "ascii":  # which leaves the question open
            # Left to choose among all encodings, a detector misreads short texts.
            found = chardet.detect(
                block,
                max_bytes=2 * _BLOCK_BYTES,
                include_encodings=[*_UNICODE, legacy],
                no_match_encoding="utf-8",
                compat_names=False,
            )
            encoding = found["encoding"] or "utf-8"
            if (
                encoding == "cp1252" and block.isascii()
            ):  # chardet's ASCII has few control characters
                encoding = "ascii"
            elif encoding == "cp1252" and not declared:
                logger.warning("%s: not UTF-8, so read as Windows-1252; check its accents", name)
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        text = decoder.decode(block, final=not block)
        if 10 * text.count("\0") > len(text):
            raise InputError(f"{name}: not a text file. Save it as UTF-8, or as HTML, PDF or DOCX.")
        if not is_damaged and text.count("\ufffd") > block.count("\ufffd".encode()):
            is_damaged = True
            logger.warning("%s: bytes that are not %s are shown as \ufffd", name, encoding.upper())
        if text:
            yield text
