"""A Word document may be a meeting's transcript, as Teams saves it."""

from dataclasses import replace

import regex

from extsum_jax.document import Document
from extsum_jax.readers.archives import Element, local_name, open_archive
from extsum_jax.readers.conversations.transcripts import conversation_document
from extsum_jax.readers.docx import docx_document

_BODY = "word/document.xml"
_CLOCK = regex.compile(r"\d:\d")
_BREAKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t"}


def any_docx_document(id: str, data: bytes) -> Document:
    """A transcript is told by its lines and spacing, which the DOCX reader does not keep."""
    document = docx_document(id, data)
    if not _CLOCK.search(document.source, 0, 2000):
        return document
    with open_archive(id, data, "DOCX") as archive:
        text = _typed_text(archive.xml(_BODY)) if _BODY in archive.names else ""
    transcript = conversation_document(id, text)
    return replace(transcript, title=document.title) if transcript else document


def _typed_text(root: Element) -> str:
    for run in list(root.iter("{*}r")):
        marks = [*run.iterfind("{*}rPr/{*}strike"), *run.iterfind("{*}rPr/{*}vanish")]
        if any({"0", "false"}.isdisjoint(mark.values()) for mark in marks):
            run.clear()
    elements = root.iter("{*}t", *(f"{{*}}{name}" for name in _BREAKS))
    return "".join(_BREAKS.get(local_name(each)) or each.text or "" for each in elements)
