"""What `summarize` is pointed at becomes Documents, and one bad input does not stop the rest."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from extsum_jax.corpora.corpus import Corpus, UniqueIds
from extsum_jax.corpora.entry import Entry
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
from extsum_jax.system.storage import is_descriptor, is_remote

logger = logging.getLogger(__name__)


class Unread(NamedTuple):
    """An input that any process can read."""

    read: Callable[[], Document]  # may raise InputError
    size: int  # in bytes or characters

    @classmethod
    def of(cls, document: Document) -> "Unread":
        return cls(partial(replace, document), len(document.source))


def find_inputs(
    specs: Sequence[str], fields: Fields, options: Options, on_error: OnError
) -> Iterator[Unread]:
    """Each spec's documents, then its corpus's. With an `input_format` every file is a document.

    An empty file is an error, but a corpus's empty record is not.
    """
    ids = UniqueIds()
    for spec in specs:
        with _reported(on_error):
            files, source = _find(spec, options.input_format)
            for file in files:
                read = partial(_file_document, file, ids.claim(str(file or "-")), options)
                with _reported(on_error):
                    size = _shared_size(file)
                    yield Unread(read, size) if size else Unread.of(read())
            for entry in _corpus_entries(source, fields, ids, on_error) if source else ():
                yield Unread(partial(_record_document, entry, options), len(entry.text))


def read_each(inputs: Iterable[Unread], on_error: OnError) -> Iterator[Document]:
    for each in inputs:
        with _reported(on_error):
            yield each.read()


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


def _shared_size(file: Path | None) -> int:
    """A file's bytes, or 0 for a pipe or a descriptor, which only this process can read."""
    if file and not is_descriptor(file):
        with suppress(OSError):  # reading it will say what is wrong
            return file.stat().st_size * file.is_file()
    return 0


def _file_document(file: Path | None, id: str, options: Options) -> Document:
    if file is None:
        # One byte past the limit is enough for the reader to refuse it.
        data = sys.stdin.buffer.read(MAX_BINARY_FILE_BYTES + 1)
        document = document_from_bytes("-", data, input_format=options.input_format)
    else:
        document = read_document(file, options.input_format)
    return replace(lone_document(document, options), id=id)


def _record_document(entry: Entry, options: Options) -> Document:
    return batch_document(replace(entry.body(), id=entry.id), options, entry.id)


def _corpus_entries(
    source: Files | str, fields: Fields, ids: UniqueIds, on_error: OnError
) -> Iterator[Entry]:
    is_silent = True

    def report(error: InputError) -> None:
        nonlocal is_silent
        is_silent = False
        on_error(error)

    corpus = Corpus([source], fields, need_references=False, on_error=report)
    for entry in corpus.entries(ids=ids):
        is_silent = False
        yield entry
    if is_silent:
        raise corpus.empty_error()


@contextmanager
def _reported(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        on_error(error)
