"""One pass over a source: its rows become entries, each by the dialect that knows it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

from extsum_jax.corpora.columns import Columns, choose_columns
from extsum_jax.corpora.dialects.dialogsum import merge_reference_rows
from extsum_jax.corpora.dialects.science_parse import science_parse_entry
from extsum_jax.corpora.dialects.scientific_papers import scientific_papers_entry
from extsum_jax.corpora.entry import Entry
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats.pairs import pair_entries
from extsum_jax.corpora.paths import bare_name
from extsum_jax.corpora.record_entries import Context, record_entry
from extsum_jax.corpora.records import rows
from extsum_jax.corpora.sources import CatalogSplit, Files
from extsum_jax.corpora.streams import Position, Record, Row
from extsum_jax.errors import InputError

OnError = Callable[[InputError], None]

# Each gives None for a record that is not in its dialect.
DIALECTS: tuple[Callable[[Context, Record], Entry | None], ...] = (
    science_parse_entry,
    scientific_papers_entry,
)
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 20, 1_000_000


@dataclass
class SourceReader:
    """Records with the same names get the same columns, in whichever of the source's files."""

    fields: Fields
    need_references: bool
    talk_summaries: Mapping[bytes, tuple[str, ...]]
    log: Callable[[str, str], None]  # takes a file's name and a note on it
    _chosen: dict[tuple[str, ...], Columns] = field(default_factory=dict)

    def entries(self, source: Files | CatalogSplit, on_error: OnError | None) -> Iterator[Entry]:
        for file in self._files(source):
            try:
                yield from _unless_all_unreadable(file)
            except InputError as error:
                if on_error is None:
                    raise
                on_error(error)

    def _files(self, source: Files | CatalogSplit) -> Iterator[Iterator[Entry]]:
        if isinstance(source, CatalogSplit):
            yield self._entries(source.rows(), f"{source.name}:{source.split}")
            return
        for path in source.records:
            entries = self._entries(rows(path, self.fields.column_keys), bare_name(path))
            yield merge_reference_rows(entries)
        for pair in source.pairs:
            yield pair_entries(pair, self.need_references)

    def _entries(self, rows: Iterator[Row], name: str) -> Iterator[Entry]:
        opening, failure = _opening(rows)
        sample = [record for _, record in opening if isinstance(record, dict)]
        for number, (position, record) in enumerate(chain(opening, rows), 1):
            id = f"{name}:{number}"
            if isinstance(record, InputError):
                yield Entry.unreadable(id, record)
                continue
            columns = partial(self._columns, position, record, sample)
            context = Context(
                position, id, self.fields, self.need_references, columns, self.talk_summaries
            )
            try:
                found = (dialect(context, record) for dialect in DIALECTS)
                entry = next(filter(None, found), None) or record_entry(context, record)
            except InputError as error:
                entry = Entry.unreadable(id, error)
            yield entry
        if failure:
            raise failure

    def _columns(self, position: Position, record: Record, sample: list[Record]) -> Columns:
        names = tuple(record)
        if names not in self._chosen:
            alike = [each for each in sample if each.keys() == record.keys()] or [record]
            try:
                columns = self._chosen[names] = choose_columns(names, alike, self.fields)
            except InputError as error:
                raise InputError(f"{position}: {error}") from None
            summaries = list(filter(None, [*columns.summaries, columns.summary_list]))
            note = f"text from {columns.text!r}"
            if self.need_references and summaries:
                note += f", summaries from {', '.join(map(repr, summaries))}"
            if columns.query:
                note += f", queries from {columns.query!r} (--query-field none ignores them)"
            self.log(position.file, note)
        return self._chosen[names]


def _opening(rows: Iterator[Row]) -> tuple[list[Row], InputError | None]:
    """The first rows, and any damage after them, which matters only if reading gets that far."""
    opening, size = [], 0
    try:
        for row in islice(rows, _SAMPLE_ROWS):
            opening.append(row)
            size += len(str(row[1]))
            if size > _SAMPLE_CHARACTERS:
                break
    except InputError as error:
        return opening, error
    return opening, None


def _unless_all_unreadable(entries: Iterator[Entry]) -> Iterator[Entry]:
    """If a file opens with nothing but unreadable records, the fault is the file's."""
    opening: list[Entry] = []
    for entry in islice(entries, _SAMPLE_ROWS):
        opening.append(entry)
        if not entry.error:
            break
    else:
        if len(opening) > 1 and opening[0].error:
            raise opening[0].error
    yield from chain(opening, entries)
