"""A corpus record becomes an entry."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from extsum_jax.corpora.columns import Columns
from extsum_jax.corpora.entry import Entry, TextOrSentences, joined, worded
from extsum_jax.corpora.fields import Fields, is_abstract
from extsum_jax.corpora.streams import Position, Record
from extsum_jax.corpora.values import as_text, without_marks
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.limits import check_query, check_size
from extsum_jax.readers.text import text_document


class Context(NamedTuple):
    """What it takes to read a record, besides the record."""

    position: Position
    default_id: str
    fields: Fields
    need_references: bool
    columns: Callable[[], Columns]  # raises InputError if the text's is unknown
    talk_summaries: Mapping[bytes, tuple[str, ...]]  # from TalkSumm's label files


def record_entry(
    context: Context,
    record: Record,
    split: Callable[[str, str], Document] | None = None,
    sections: list[str | None] | None = None,
) -> Entry:
    """A dialect may give its own way to `split` a string, and each sentence's section."""
    position, columns = context.position, context.columns()
    given_id = record[columns.id] if columns.id else None
    id = ("" if given_id is None else str(given_id).strip()) or context.default_id
    try:
        text = as_text(record[columns.text], position, columns.text)
        check_size(str(position), len(joined(text)))
        labels = _labels(record, columns, position) if context.need_references else None
        references = _references(record, columns, position) if context.need_references else []
        check_size(str(position), sum(len(joined(reference)) for reference in references))
    except InputError as error:
        return Entry.unreadable(id, error)
    has_labels = labels is not None and not context.fields.summary
    if context.need_references and not (columns.summaries or columns.summary_list or has_labels):
        return Entry.unreadable(id, InputError(f"{position}: {columns.why_no_summary}"))
    if isinstance(text, str):
        whole = partial(split or text_document, id, text)
    else:
        sections = sections or _sections(record, columns, len(text))
        whole = partial(Document.from_sentences, id, text, sections=sections)
    title = _line(record[columns.title], position) if columns.title else None
    query = _query(record[columns.query], position) if columns.query else None
    return Entry(
        id,
        joined(text),
        partial(_body, position, whole, labels, title, query),
        worded(*references),
        is_split=split is not None or not isinstance(text, str),
        is_abstract=any(map(is_abstract, columns.summaries)),
        is_labelled=any(labels or ()),
    )


def _references(record: Record, columns: Columns, position: Position) -> list[TextOrSentences]:
    references = [as_text(record[name], position, name) for name in columns.summaries]
    if name := columns.summary_list:
        listed = record[name] if isinstance(record[name], list) else [record[name]]
        if not (references and any(isinstance(item, dict) for item in listed)):  # a bibliography
            several = [as_text(item, position, name) for item in listed]
            known = {tuple(joined(reference).split()) for reference in several}
            references = [r for r in references if tuple(joined(r).split()) not in known] + several
    return [without_marks(reference) for reference in references]


def _labels(record: Record, columns: Columns, position: Position) -> tuple[float, ...] | None:
    """None unless the field lists numbers: tables also keep topics under this name."""
    values = record[columns.labels] if columns.labels else None
    if not isinstance(values, list) or (not values and (columns.summaries or columns.summary_list)):
        return None
    try:
        labels = tuple(map(float, values))
    except (TypeError, ValueError, OverflowError):
        if any(isinstance(value, int | float) for value in values):
            raise InputError(
                f"{position}: some labels are not numbers; give 0 or 1 for each"
            ) from None
        return None
    if not all(0 <= label <= 1 for label in labels):
        raise InputError(
            f"{position}: labels must lie between 0 and 1, one per sentence, not indices"
        )
    return labels


def _sections(record: Record, columns: Columns, sentences: int) -> list[str | None] | None:
    """None unless the field has one entry per sentence: many corpora list headings there."""
    sections = record[columns.sections] if columns.sections else None
    if not isinstance(sections, list) or len(sections) != sentences:
        return None
    if all(section is None or isinstance(section, str) for section in sections):
        return [section or None for section in sections]
    return None


def _line(value: Any, position: Position) -> str | None:
    """A string on one line; None if it is empty or anything else."""
    if not isinstance(value, str):
        return None
    return " ".join(joined(as_text(value, position, "")).split()) or None


def _query(value: Any, position: Position) -> str | None:
    """Keywords may come as a list, and a year as a number. A cell such as "-" holds no query."""
    parts = value if isinstance(value, list) else [value]
    query = _line(", ".join(str(part) for part in parts if type(part) in (str, int)), position)
    check_query(position, query or "")
    return query if query and any(map(str.isalnum, query)) else None


def _body(
    position: Position,
    whole: Callable[[], Document],
    labels: tuple[float, ...] | None,
    title: str | None,
    query: str | None,
) -> Document:
    document = whole()
    if labels is not None and len(labels) != len(document.sentences):
        raise InputError(
            f"{position}: {len(labels)} labels for {len(document.sentences)} sentences;"
            " give the text as a list of sentences, with one label for each"
        )
    filled = [index for index, sentence in enumerate(document.texts) if sentence.strip()]
    return replace(document, labels=labels, title=title or document.title, query=query).keep(filled)
