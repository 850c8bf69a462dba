"""A Word document may be a meeting's transcript, as Teams saves it."""

from dataclasses import replace

from extsum_jax.document import Document
from extsum_jax.readers.body import body_document
from extsum_jax.readers.conversations.transcripts import conversation_document
from extsum_jax.readers.docx import read_docx


def any_docx_document(id: str, data: bytes) -> Document:
    """The source is the text with tracked changes accepted, then its notes and running heads."""
    content = read_docx(id, data)
    transcript = conversation_document(id, content.typed)
    if transcript is None:
        return body_document(id, content.blocks, title=content.title)
    source = "\n\n".join([transcript.source, *content.asides])
    return replace(transcript, source=source, title=content.title)
