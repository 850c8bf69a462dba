"""Version 0.1.0 hashed the validation references after it had split them into sentences.

A hash cannot be compared in part, so only that version's splitter, kept in this folder, can tell
an unchanged corpus from a changed one.
"""

import hashlib

from extsum_jax.corpora.dialects.scientific_papers import has_sentence_lines
from extsum_jax.corpora.entry import Entry, sentences_of
from extsum_jax.corpora.migrations.sentences import sentence_spans
from extsum_jax.corpora.splits import Splits


def first_fingerprint(splits: Splits) -> str:
    entries = {entry.id: entry for entry in splits.validation_entries}
    # A document with labels alone has its labelled sentences as its reference.
    references = [_references(entries[each.id]) or each.references for each in splits.validation]
    return hashlib.sha256(ascii([splits.train.fingerprint(), references]).encode()).hexdigest()


def _references(entry: Entry) -> tuple[tuple[str, ...], ...]:
    if entry.has_reference_lines and has_sentence_lines(entry.text):
        return entry.split_references()
    return tuple(
        tuple(text[start:end] for start, end in sentence_spans(text))
        if isinstance(text, str)
        else sentences_of(text)
        for text in entry.references
    )
