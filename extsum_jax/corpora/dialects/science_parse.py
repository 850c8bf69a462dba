"""Papers as Science Parse writes them, with their abstracts or TalkSumm's labels."""

from functools import partial

from extsum_jax.corpora.dialects.talksumm import with_labels
from extsum_jax.corpora.entry import Entry, joined, worded
from extsum_jax.corpora.letters import letters_and_digits
from extsum_jax.corpora.paths import bare_name, format_suffix
from extsum_jax.corpora.record_entries import Context
from extsum_jax.corpora.streams import Record
from extsum_jax.corpora.values import as_text
from extsum_jax.document import Document, Sentence
from extsum_jax.readers.sentences import sentence_spans

Section = tuple[str | None, str]  # heading and text
_PAPER_FIELDS = {
    *("id", "title", "authors", "emails", "year", "sections", "references", "referenceMentions"),
    *("source", "creator"),
}


def science_parse_entry(context: Context, record: Record) -> Entry | None:
    paper = None if context.fields.text else _parsed_paper(record)
    if paper is None:
        return None
    file, number, _ = context.position
    # One paper to a file, which is named after its title.
    is_alone = format_suffix(file) == ".json" and number == 1
    return _paper_entry(context, paper, bare_name(file) if is_alone else context.default_id)


def _parsed_paper(record: Record) -> Record | None:
    """The paper in a Science Parse record, even if its conversion failed; else None."""
    # Version 1 wraps what version 2 puts at the top.
    paper = record["metadata"] if record.keys() == {"name", "metadata"} else record
    if not isinstance(paper, dict) or "text" in paper:
        return None
    sections = paper.get("sections") or []
    if not isinstance(sections, list) or not all(isinstance(part, dict) for part in sections):
        return None
    is_marked = str(paper.get("id")).startswith("SP:") or paper == {"id": "empty"}
    is_paper = is_marked or {"sections", "abstractText"} <= paper.keys()
    return paper if is_paper or (sections and paper.keys() <= _PAPER_FIELDS) else None


def _paper_entry(context: Context, paper: Record, id: str) -> Entry:
    """With any TalkSumm labels at hand, a paper that has none gets no reference."""
    need_references, talk_summaries = context.need_references, context.talk_summaries

    def field(record: Record, name: str) -> str:
        return joined(as_text(record.get(name), context.position, name)).strip()

    abstract = field(paper, "abstractText")
    sections = [
        (field(s, "heading") or None, field(s, "text")) for s in paper.get("sections") or []
    ]
    if abstract and not need_references:
        sections.insert(0, ("Abstract", abstract))
    text = "\n".join(text for _, text in sections)
    body = partial(_sectioned_document, id, field(paper, "title") or None, sections)
    if not need_references:
        return Entry(id, text, body)
    if not talk_summaries:
        return Entry(id, text, body, worded(abstract), is_abstract=True)
    titles = [letters_and_digits(title) for title in (id, field(paper, "title"))]
    summary = next((talk_summaries[title] for title in titles if title in talk_summaries), ())
    return Entry(id, text, lambda: with_labels(body(), summary), worded(summary))


def _sectioned_document(id: str, title: str | None, sections: list[Section]) -> Document:
    """Headings are in the source, on lines of their own, but are not sentences."""
    source, sentences = "", []
    for heading, text in sections:
        source += f"{heading}\n" if heading else ""
        offset = len(source)
        sentences += [
            Sentence(text[start:end], offset + start, offset + end, heading)
            for start, end in sentence_spans(text)
        ]
        source += f"{text}\n\n"
    return Document(id, source.rstrip("\n"), tuple(sentences), title=title)
