"""What `summarize` is pointed at becomes Documents, and one bad input does not stop the rest."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.paths import expand_paths
from extsum_jax.corpora.records import is_corpus_file
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.files import DOCUMENT_SUFFIXES, document_from_bytes, read_document
from extsum_jax.readers.limits import MAX_BINARY_FILE_BYTES
from extsum_jax.summarizing.summarizer import as_document, require_sentences

logger = logging.getLogger(__name__)
OnError = Callable[[InputError], None]


def read_inputs(
    specs: Sequence[str], fields: Fields, skipped_sections: Sequence[str], on_error: OnError
) -> Iterator[Document]:
    """Each document in order. An empty file is an error, but a corpus's empty record is not."""
    for spec in specs:
        with _reported(on_error):
            for source in _sources(spec):
                with _reported(on_error):
                    yield from _documents(source, fields, skipped_sections)


def _sources(spec: str) -> Sequence[str | Path]:
    if spec == "-" or spec.startswith("tfds:"):
        return [spec]
    path = Path(spec)
    if path.exists() and not path.is_dir():  # a pipe, as from <(command), counts too
        return [path]
    files = expand_paths(spec)
    if not path.is_dir():
        return files
    readable = [f for f in files if f.suffix.lower() in DOCUMENT_SUFFIXES or is_corpus_file(f)]
    if not readable:
        raise InputError(
            f"{spec}: no text, Markdown, HTML, PDF, DOCX or corpus file in this folder"
        )
    if others := sorted(set(files) - set(readable)):
        logger.warning(
            "%s: files of other types passed over: %d (the first is %s)",
            spec,
            len(others),
            others[0],
        )
    return readable


def _documents(source: str | Path, fields: Fields, skipped: Sequence[str]) -> Iterable[Document]:
    if source == "-":
        # One byte past the limit is enough for the reader to refuse it.
        document = document_from_bytes("-", sys.stdin.buffer.read(MAX_BINARY_FILE_BYTES + 1))
    elif isinstance(source, Path) and not is_corpus_file(source):
        document = read_document(source)
    else:
        corpus = Corpus(source, fields, need_references=False)
        return (as_document(record, record.id, skipped) for record in corpus)
    return [require_sentences(as_document(document, document.id, skipped))]


@contextmanager
def _reported(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        on_error(error)
