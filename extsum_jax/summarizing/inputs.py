"""What `summarize` is pointed at becomes Documents, and one bad input does not stop the rest."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from extsum_jax.corpora.corpus import Corpus, UniqueIds
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats.pairs import may_be_aligned, pair_beside, sure_pairs
from extsum_jax.corpora.paths import expand_paths
from extsum_jax.corpora.source_entries import OnError
from extsum_jax.corpora.sources import Files
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.catalog import DOCUMENT_SUFFIXES
from extsum_jax.readers.files import document_from_bytes, read_document
from extsum_jax.readers.limits import MAX_BINARY_FILE_BYTES
from extsum_jax.summarizing.options import Options
from extsum_jax.summarizing.texts import batch_document, lone_document
from extsum_jax.system.storage import is_remote

logger = logging.getLogger(__name__)


def read_inputs(
    specs: Sequence[str], fields: Fields, options: Options, on_error: OnError
) -> Iterator[Document]:
    """Each spec's documents, then its corpus's. With an `input_format` every file is a document.

    An empty file is an error, but a corpus's empty record is not.
    """
    ids = UniqueIds()
    for spec in specs:
        with _reported(on_error):
            files, source = _find(spec, options.input_format)
            for file in files:
                with _reported(on_error):
                    document = lone_document(_read(file, options.input_format), options)
                    yield replace(document, id=ids.claim(document.id))
            if source:
                for document in _corpus_documents(source, fields, ids, on_error):
                    yield batch_document(document, options, document.id)


def input_files(specs: Sequence[str]) -> Iterator[Path | int]:
    """Every local file that the specs may stand for, and standard input's descriptor."""
    for spec in specs:
        with suppress(InputError, OSError):  # reading it will say what is wrong
            if spec == "-":
                yield sys.stdin.fileno()
            elif not (spec.startswith("tfds:") or is_remote(spec)):
                yield from (paths := expand_paths(spec))
                yield from _corpus_among([path for path in paths if path.is_file()]).paths


def _find(spec: str, input_format: str | None) -> tuple[list[Path | None], Files | str | None]:
    """The files that are each a document, with None for standard input, and the corpus if any."""
    if spec == "-":
        return [None], None
    if spec.startswith("tfds:"):
        return [], spec
    paths = expand_paths(spec)
    # A pipe, as from <(command), can be read only once.
    corpus = _corpus_among([] if input_format else [path for path in paths if path.is_file()])
    others = sorted(set(paths) - set(corpus.paths))
    if Path(spec).is_dir() and not input_format:
        unknown = [path for path in others if path.suffix.lower() not in DOCUMENT_SUFFIXES]
        others = sorted(set(others) - set(unknown))
        if not (others or any(corpus)):
            raise InputError(f"{spec}: no document or corpus file in this folder")
        if unknown:
            logger.warning(
                "%s: files of other types passed over: %d (the first is %s)",
                *(spec, len(unknown), unknown[0]),
            )
    if paired := [pair for pair in corpus.pairs if pair.summaries]:
        logger.info(
            "%s: files taken for summaries of the others: %d (the first is %s)",
            *(spec, len(paired), paired[0].summaries[0]),
        )
    return list(others), corpus if any(corpus) else None


def _corpus_among(paths: list[Path]) -> Files:
    """What `evaluate` reads of these files, less any that may just as well be documents."""
    files = Files.among(paths)
    pairs = files.pairs
    if len(paths) == 1 and not files.records and may_be_aligned(paths[0]):
        pairs = pair_beside(paths[0])
    labels = files.labels if files.records else []
    return Files(files.records, sure_pairs(pairs), labels)


def _read(file: Path | None, input_format: str | None) -> Document:
    if file is None:
        # One byte past the limit is enough for the reader to refuse it.
        data = sys.stdin.buffer.read(MAX_BINARY_FILE_BYTES + 1)
        return document_from_bytes("-", data, input_format=input_format)
    return read_document(file, input_format)


def _corpus_documents(
    source: Files | str, fields: Fields, ids: UniqueIds, on_error: OnError
) -> Iterator[Document]:
    is_silent = True

    def report(error: InputError) -> None:
        nonlocal is_silent
        is_silent = False
        on_error(error)

    corpus = Corpus([source], fields, need_references=False, on_error=report)
    for document in corpus.documents(corpus.entries(ids=ids)):
        is_silent = False
        yield document
    if is_silent:
        raise corpus.empty_error()


@contextmanager
def _reported(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        on_error(error)
