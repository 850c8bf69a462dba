"""Whatever a caller gives as a text becomes a Document, whose sentences are the candidates."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.conversations.tags import with_speakers
from extsum_jax.readers.files import document_from_bytes, document_from_text, read_document
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.sections import only_sections, skip_sections
from extsum_jax.summarizing.options import Options

logger = logging.getLogger(__name__)

# A string is the text itself, a list or array its sentences, a Path a file, bytes a file's
# content, and None a missing text.
DocumentLike = str | Sequence[str] | np.ndarray | Path | bytes | Document | None


def lone_document(text: DocumentLike, options: Options) -> Document:
    """Raises InputError if the text has nothing to summarize."""
    document = _asked_of(as_document(text, "0", options.input_format), options)
    if not document.sentences:
        raise InputError(nothing_in(document))
    return document


def batch_document(text: DocumentLike, options: Options, id: str) -> Document:
    """A text that lacks the wanted section keeps its place in the batch, with no sentences."""
    document = as_document(text, id, options.input_format)
    try:
        return _asked_of(document, options)
    except InputError as error:
        logger.warning("%s", error)
        return document.keep([])


def batch_documents(texts: Iterable[DocumentLike], options: Options) -> Iterator[Document]:
    """Refuses at once what is no batch of texts, and reads the texts only as they are needed."""
    if isinstance(texts, Mapping) or hasattr(texts, "column_names") or hasattr(texts, "columns"):
        raise InputError(f"give the column of texts, not the whole {type(texts).__name__}")
    if isinstance(texts, str | bytes) or not np.iterable(texts):
        raise InputError("give several texts, as in a list; call the summarizer itself on one")
    return (batch_document(text, options, str(index)) for index, text in enumerate(texts))


def as_document(text: DocumentLike, id: str, input_format: str | None = None) -> Document:
    """A missing text, or one of punctuation alone, has no sentences."""
    if isinstance(text, np.ndarray):
        text = text.tolist()
    if isinstance(text, Document):
        document = text
    elif isinstance(text, Path):
        document = read_document(text, input_format)
    elif isinstance(text, bytes):
        document = document_from_bytes(id, text, input_format=input_format)
    elif isinstance(text, str):
        document = document_from_text(id, str(text), input_format)
    elif _is_missing(text):
        document = Document(id, "", ())
    elif isinstance(text, Sequence) and all(isinstance(sentence, str) for sentence in text):
        texts = list(map(str, text))
        check_size(id, sum(map(len, texts)))
        document = Document.from_sentences(id, texts)
        document = document.keep([i for i, sentence in enumerate(texts) if sentence.strip()])
    else:
        raise InputError(
            f"text {id} is a {type(text).__name__}; give a string, its sentences, bytes or a Path"
        )
    document = with_speakers(document)
    has_words = any(character.isalnum() for text in document.texts for character in text)
    return document if has_words else document.keep([])


def nothing_in(document: Document) -> str:
    return f"document {document.id} has no sentences to summarize"


def _asked_of(document: Document, options: Options) -> Document:
    """The document with the query, and with candidates in the wanted sections alone."""
    if options.section and document.sentences:
        document = only_sections(document, options.section)
    for name in options.skip_section:
        whole, document = document, skip_sections(document, [name])
        if len(document.sentences) == len(whole.sentences):
            logger.warning("document %s has no section %r to skip", document.id, name)
    return replace(document, query=options.query) if options.query else document


def _is_missing(value: object) -> bool:
    """None, or what NumPy and pandas put in an empty cell."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)
