"""A corpus: files or TFDS splits, read as a stream of Documents."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from extsum_jax.corpora.abstracts import without_abstract
from extsum_jax.corpora.dialects.talksumm import read_summaries
from extsum_jax.corpora.entry import Entry
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.source_entries import OnError, SourceReader
from extsum_jax.corpora.sources import Files, open_source
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.conversations.tags import with_speakers

logger = logging.getLogger(__name__)
_ERRORS_SHOWN = 10


class UniqueIds:
    """A repeated id gets "#2", "#3" and so on."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        id = wanted
        while id in self._uses:
            self._uses[wanted] += 1
            id = f"{wanted}#{self._uses[wanted]}"
        self._uses[id] = 1
        return id


class Corpus:
    """Reads its files anew each time it is iterated, and holds few documents at a time.

    With `need_references`, documents that lack a text or a summary are skipped, and an abstract
    left in a body is removed. Without, every record gives a Document with all of its text.

    A record that cannot be read is logged and skipped, and a file that cannot be raises
    InputError. Given `on_error`, both go there instead, and reading goes on.
    """

    def __init__(
        self,
        specs: str | Path | Sequence[str | Path | Files],
        fields: Fields = Fields(),  # noqa: B008  # frozen
        split: str = "test",
        need_references: bool = True,
        on_error: OnError | None = None,
    ) -> None:
        given = [specs] if isinstance(specs, str | Path) else specs
        if not given:
            raise InputError("no corpus given: name a file, a folder, a glob or tfds:NAME")
        self.specs = [str(s.paths[0] if isinstance(s, Files) else s) for s in given]
        self.sources = [s if isinstance(s, Files) else open_source(str(s), split) for s in given]
        self.fields, self.need_references, self._on_error = fields, need_references, on_error
        self._skipped: dict[str, None] = {}  # ids, in order
        self._trimmed: dict[str, None] = {}
        self._errors: dict[str, str] = {}  # by id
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
        """How many of the documents so far could not be read, or lacked a text or a summary."""
        return len(self._skipped) + len(self._errors)

    def fingerprint(self) -> str:
        """Changes with the content and the fields, but not with where the files are."""
        return self._fingerprint

    def entries(self, mixed: bool = False, ids: UniqueIds | None = None) -> Iterator[Entry]:
        """The usable documents, not yet split. `mixed` takes one from each spec in turn."""
        for id, entry in self._records(mixed, ids or UniqueIds()):
            if entry.error:
                self._report(id, entry.error)
            elif self.need_references and not entry.is_usable:
                self._skipped[id] = None
            else:
                yield entry if id == entry.id else replace(entry, id=id)

    def record_ids(self) -> list[str]:
        """Every record's id in order, whether or not the record is usable."""
        return [id for id, _ in self._records(False, UniqueIds())]

    def split(self, entries: Iterable[Entry]) -> Iterator[Document]:
        """These entries, split into sentences."""
        for entry in entries:
            try:
                document = with_speakers(replace(entry.body(), id=entry.id))
            except InputError as error:
                self._report(entry.id, error)
                continue
            if self.need_references:
                document = self._with_references(document, entry)
            if document.sentences or not self.need_references:
                yield document
            else:
                self._skipped[entry.id] = None

    def documents(self, entries: Iterable[Entry]) -> Iterator[Document]:
        """Like `split`, and then logs what has been left out."""
        yield from self.split(entries)
        if len(self._errors) > _ERRORS_SHOWN and not self._on_error:
            self._log_count("records skipped because they cannot be read", self._errors)
        self._log_count("documents skipped for having no text or no summary", self._skipped)
        self._log_count("documents whose abstract was removed from the body", self._trimmed)

    def empty_error(self) -> InputError:
        if self._errors:
            return InputError(next(iter(self._errors.values())))
        if self.skipped:
            return InputError(f"{self}: all {self.skipped} documents lack a text or a summary")
        return InputError(f"{self}: the corpus holds no documents")

    def _records(self, mixed: bool, ids: UniqueIds) -> Iterator[tuple[str, Entry]]:
        reader = partial(
            SourceReader, self.fields, self.need_references, self._talk_summaries, self._log_once
        )
        streams = [reader().entries(source, self._on_error) for source in self.sources]
        for entry in _in_turn(streams) if mixed else chain(*streams):
            yield ids.claim(entry.id), entry

    def _with_references(self, document: Document, entry: Entry) -> Document:
        references = entry.split_references()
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

    def _report(self, id: str, error: InputError) -> None:
        if id in self._errors:
            return
        self._errors[id] = str(error)
        if self._on_error:
            self._on_error(error)
        elif len(self._errors) <= _ERRORS_SHOWN:
            logger.warning("record skipped: %s", error)

    @cached_property
    def _talk_summaries(self) -> dict[bytes, tuple[str, ...]]:
        return read_summaries(p for s in self.sources if isinstance(s, Files) for p in s.labels)

    @cached_property
    def _fingerprint(self) -> str:
        parts = [self.fields, self.need_references, *(s.fingerprint() for s in self.sources)]
        parts += filter(None, [self.fields.query])
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _log_count(self, what: str, ids: Collection[str]) -> None:
        if ids and what not in self._logged:
            self._logged.add(what)
            logger.warning("%s: %s: %d (the first is %s)", self, what, len(ids), next(iter(ids)))

    def _log_once(self, file: str, note: str) -> None:
        if note not in self._logged:
            self._logged.add(note)
            logger.info("%s: %s", file, note)


def _in_turn(streams: list[Iterator[Entry]]) -> Iterator[Entry]:
    while streams:
        for stream in list(streams):
            if (entry := next(stream, None)) is None:
                streams.remove(stream)
            else:
                yield entry
