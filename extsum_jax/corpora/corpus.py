"""A corpus: files or TFDS splits, read as a stream of Documents."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from extsum_jax.corpora.abstracts import without_abstract
from extsum_jax.corpora.dialects.science_parse import paper_entry, parsed_paper
from extsum_jax.corpora.dialects.talksumm import read_summaries
from extsum_jax.corpora.entry import Entry, sentences_of
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats.pairs import pair_entries
from extsum_jax.corpora.paths import bare_name, format_suffix
from extsum_jax.corpora.record_entries import merge_reference_rows, record_entry
from extsum_jax.corpora.records import records
from extsum_jax.corpora.sources import CatalogSplit, Files, open_source
from extsum_jax.corpora.streams import Place, Record
from extsum_jax.document import Document
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)


class Corpus:
    """Reads its files anew each time it is iterated, and holds one document at a time.

    With `need_references`, documents that lack a text or a summary are skipped, and an abstract
    left in a body is removed. Without, every record gives a Document with all of its text.
    """

    def __init__(
        self,
        specs: str | Path | Sequence[str | Path],
        fields: Fields = Fields(),  # noqa: B008  # frozen
        split: str = "test",
        need_references: bool = True,
    ) -> None:
        self.specs = [str(spec) for spec in ([specs] if isinstance(specs, str | Path) else specs)]
        if not self.specs:
            raise InputError("no corpus given: name a file, a folder, a glob or tfds:NAME")
        self.fields, self.need_references = fields, need_references
        self.sources = [open_source(spec, split) for spec in self.specs]
        self._skipped: dict[str, None] = {}  # ids, in order
        self._trimmed: dict[str, None] = {}
        self._logged: set[str] = set()

    def __str__(self) -> str:
        return ", ".join(self.specs)

    def __iter__(self) -> Iterator[Document]:
        found = False
        for document in self.documents(self.entries()):
            found = True
            yield document
        if not found:
            raise self.empty_error()

    @property
    def skipped(self) -> int:
        """How many of the documents read so far lacked a text or a summary."""
        return len(self._skipped)

    def fingerprint(self) -> str:
        """Changes with the content and the fields, but not with where the files are."""
        return self._fingerprint

    def entries(self, mixed: bool = False) -> Iterator[Entry]:
        """The usable documents, not yet split. `mixed` takes one from each spec in turn."""
        streams = [self._source_entries(source) for source in self.sources]
        seen: Counter[str] = Counter()
        for entry in _in_turn(streams) if mixed else chain(*streams):
            id = entry.id
            while id in seen:
                seen[entry.id] += 1
                id = f"{entry.id}#{seen[entry.id]}"
            seen[id] = 1
            if self.need_references and not entry.is_usable:
                self._skipped[id] = None
            else:
                yield entry if id == entry.id else replace(entry, id=id)

    def split(self, entries: Iterable[Entry]) -> Iterator[Document]:
        """These entries, split into sentences."""
        for entry in entries:
            document = replace(entry.body(), id=entry.id)
            if self.need_references:
                document = self._with_references(document, entry)
            if document.sentences or not self.need_references:
                yield document
            else:
                self._skipped[entry.id] = None

    def documents(self, entries: Iterable[Entry]) -> Iterator[Document]:
        """Like `split`, and then logs what has been left out."""
        yield from self.split(entries)
        self._log_once("documents skipped for having no text or no summary", self._skipped)
        self._log_once("documents whose abstract was removed from the body", self._trimmed)

    def empty_error(self) -> InputError:
        if self.skipped:
            return InputError(f"{self}: all {self.skipped} documents lack a text or a summary")
        return InputError(f"{self}: the corpus holds no documents")

    def _with_references(self, document: Document, entry: Entry) -> Document:
        references = tuple(map(sentences_of, entry.references))
        if document.labels is not None:  # its references may well be extracts
            labels = document.labels
            chosen = [i for i, label in enumerate(labels) if label >= min(0.5, max(labels))]
            extract = tuple(document.sentences[i].text for i in chosen)
            return replace(document, references=references or (extract,))
        whole = replace(document, references=references)
        # Scores on a ready-split benchmark compare with published ones only if it is left alone.
        trimmed = without_abstract(whole, entry.is_abstract, exact_only=entry.is_split)
        if trimmed is not whole:
            self._trimmed[entry.id] = None
        return trimmed

    def _source_entries(self, source: Files | CatalogSplit) -> Iterator[Entry]:
        if isinstance(source, CatalogSplit):
            yield from self._record_entries(source.records(), f"{source.name}:{source.split}")
            return
        for path in source.records:
            rows = records(path, self.fields.column_keys)
            yield from merge_reference_rows(self._record_entries(rows, bare_name(path)))
        for pair in source.pairs:
            yield from pair_entries(pair, self.need_references)

    def _record_entries(self, rows: Iterable[tuple[Place, Record]], name: str) -> Iterator[Entry]:
        for number, (place, record) in enumerate(rows, 1):
            id = f"{name}:{number}"
            paper = None if self.fields.text else parsed_paper(record)
            if paper is None:
                yield record_entry(place, record, id, self.fields, self.need_references)
                continue
            if format_suffix(place.file) == ".json" and place.number == 1:
                id = bare_name(place.file)  # one paper to a file, which is named after its title
            yield paper_entry(place, paper, id, self._talk_summaries, self.need_references)

    @cached_property
    def _talk_summaries(self) -> dict[bytes, tuple[str, ...]]:
        return read_summaries(p for s in self.sources if isinstance(s, Files) for p in s.labels)

    @cached_property
    def _fingerprint(self) -> str:
        parts = [self.fields, self.need_references, *(s.fingerprint() for s in self.sources)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _log_once(self, what: str, ids: dict[str, None]) -> None:
        if ids and what not in self._logged:
            self._logged.add(what)
            logger.warning("%s: %s: %d (the first is %s)", self, what, len(ids), next(iter(ids)))


def _in_turn(streams: list[Iterator[Entry]]) -> Iterator[Entry]:
    while streams:
        for stream in list(streams):
            if (entry := next(stream, None)) is None:
                streams.remove(stream)
            else:
                yield entry
