"""arXiv and PubMed: as their authors published them, and as TFDS and Hugging Face export them.

The exports join a paper's lower-cased, tokenized sentences into one string. PubMed's sentences
hold line breaks of their own, nearly always as " \\n ".
"""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from extsum_jax.corpora.entry import LINE, Entry
from extsum_jax.corpora.fields import column_key
from extsum_jax.corpora.record_entries import Context, record_entry
from extsum_jax.corpora.streams import Record
from extsum_jax.document import Document, Sentence

_TOKENIZED_LINE_END = re.compile(r" \. ?\r?\n")
# Longer lines than this, on average, are sections or paragraphs.
_LONGEST_MEAN_SENTENCE = 600
_MOST_STOPS_IN_A_LINE = 3  # on average: the authors' splitter often left two sentences as one
# TFDS joins by a bare line break.
_BARE_BREAK = re.compile(r"\S\n\S")
_UP_TO_BARE_BREAK = re.compile(r"\S(?:\s*+(?<!\n)\S++)*+")
_UP_TO_STOP = re.compile(r"(?s)\S.*?(?: [.?!](?=\s++(?![\d,)\]]))|(?<=\S)(?=\s*+\Z))")


def scientific_papers_entry(context: Context, record: Record) -> Entry | None:
    columns = context.columns()
    text = record[columns.text]
    if isinstance(text, list) and "section_names" in record:
        sections = _match_sections(text, record["section_names"], record.get("sections"))
        return record_entry(context, record, sections=sections)
    if column_key(columns.text) != "article" or not isinstance(text, str):
        return None
    if has_sentence_lines(text) and _BARE_BREAK.search(text):
        sentence = _UP_TO_BARE_BREAK
    elif has_sentence_lines(text) and text.count(" . ") <= _MOST_STOPS_IN_A_LINE * text.count("\n"):
        sentence = LINE
    elif has_sentence_lines(text) or ("abstract" in record and _is_tokenized(text)):
        sentence = _UP_TO_STOP  # joined by spaces, so the authors' own cuts are lost
    else:
        return None
    entry = record_entry(context, record, split=partial(_document, sentence))
    return replace(entry, has_reference_lines=True)


def has_sentence_lines(text: str) -> bool:
    """Whether it is lower-cased and tokenized, in lines that are short enough to be sentences."""
    if not _TOKENIZED_LINE_END.search(text):
        return False
    return text == text.lower() and len(text) < _LONGEST_MEAN_SENTENCE * (text.count("\n") + 1)


def _is_tokenized(text: str) -> bool:
    return " . " in text and text == text.lower()


def _document(sentence: re.Pattern[str], id: str, text: str) -> Document:
    return Document(id, text, tuple(Sentence(s[0], *s.span()) for s in sentence.finditer(text)))


def _match_sections(sentences: list[Any], names: Any, sections: Any) -> list[str | None] | None:
    """The published files list each sentence again by section, with extra ones here and there."""
    if not (isinstance(names, list) and isinstance(sections, list)):
        return None
    if not all(isinstance(section, list) for section in sections):
        return None
    listed = [(s, name) for name, section in zip(names, sections, strict=False) for s in section]
    texts = [sentence for sentence, _ in listed]
    matched: list[str | None] = []
    cursor, current = 0, None
    for sentence in sentences:
        try:
            cursor = texts.index(sentence, cursor) + 1
            current = str(listed[cursor - 1][1] or "").strip() or None
        except ValueError:
            pass  # it stays in the section before it
        matched.append(current)
    return matched
