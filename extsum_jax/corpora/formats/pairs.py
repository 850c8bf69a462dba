"""Texts and summaries kept in separate files: line by line, or one file for each."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from extsum_jax.corpora.entry import Entry, TextOrSentences, joined, worded
from extsum_jax.corpora.paths import COMPRESSION_SUFFIXES, bare_name, format_suffix
from extsum_jax.corpora.streams import MAX_RECORD_CHARACTERS, file_lines
from extsum_jax.corpora.values import without_marks
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.text import text_document

_TEXT_WORDS = {
    *("src", "source", "sources", "text", "texts", "article", "articles", "doc", "docs"),
    *("document", "documents", "input", "inputs", "papers", "dialogues", "transcripts"),
}
_SUMMARY_WORDS = {
    *("tgt", "target", "targets", "summary", "summaries", "abstract", "abstracts"),
    *("ref", "refs", "reference", "references", "highlights"),
}
_ROLE_WORDS = _TEXT_WORDS | _SUMMARY_WORDS
_SPLIT_WORDS = {"train", "val", "valid", "validation", "dev", "test"}
_FORMAT_WORDS = {"txt", "md", "tagged", *(suffix[1:] for suffix in COMPRESSION_SUFFIXES)}
_ALIGNED_SUFFIXES = (".src", ".source")
_NOTES = re.compile(r"source\.md|(readme|licen[cs]e|notice)\b", re.I)


class Pair(NamedTuple):
    id: str
    text: Path | None
    summaries: tuple[Path, ...]  # more than one is ambiguous
    by_line: bool


class _Name(NamedTuple):
    """What a path says about its file."""

    key: tuple[str, ...]  # equal for a text and its summary
    is_summary: bool
    is_text: bool
    by_line: bool


def find_pairs(files: Sequence[Path]) -> list[Pair]:
    """Matches files whose names or folders differ only by words like "src" and "tgt".

    A file that lacks its partner is returned too, so that it is counted or reported.
    """
    files = [
        file
        for file in files
        if format_suffix(file)[1:] in _FORMAT_WORDS | _ROLE_WORDS and not _NOTES.match(file.name)
    ]
    if not files:
        return []
    root = Path(os.path.commonpath([file.absolute().parent for file in files]))
    paths = {file: file.absolute().relative_to(root) for file in files}
    names = {file: _read_name(path) for file, path in paths.items()}
    summaries: dict[tuple[str, ...], list[Path]] = {}
    for file, name in names.items():
        if name.is_summary:
            summaries.setdefault(name.key, []).append(file)
    text_keys = {name.key for name in names.values() if not name.is_summary}
    any_matched = bool(text_keys & summaries.keys())
    pairs = []
    for file, name in names.items():
        id = paths[file].with_name(bare_name(file)).as_posix()
        if name.is_summary and any_matched and name.key not in text_keys:
            pairs.append(Pair(id, None, (file,), name.by_line))
        elif not name.is_summary and (name.is_text or any_matched):
            pairs.append(Pair(id, file, tuple(summaries.get(name.key, ())), name.by_line))
    return pairs


def sure_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """Those that can only be a corpus's.

    "article.txt" may be one document, and a manual's "reference/index.md" summarizes nothing.
    """
    singles = [pair for pair in pairs if not pair.by_line]
    matched = [pair for pair in singles if pair.text and pair.summaries]
    sure = set(matched if 2 * len(matched) >= len(singles) else ())
    return [pair for pair in pairs if pair in sure or (pair.by_line and _is_aligned(pair))]


def pair_beside(file: Path) -> list[Pair]:
    """The pair, if any, whose text is this file."""
    pairs = find_pairs([path for path in file.parent.iterdir() if path.is_file()])
    return [pair for pair in pairs if pair.text == file]


def may_be_aligned(file: Path) -> bool:
    """Whether the name alone, such as "test.source", suggests a document on each line."""
    return any(pair.by_line for pair in find_pairs([file]))


def pair_entries(pair: Pair, need_references: bool) -> Iterator[Entry]:
    if pair.text is None:
        if need_references:
            yield _entry(pair.id, "", "")
        return
    if need_references and len(pair.summaries) > 1:
        first, second = pair.summaries[:2]
        raise InputError(f"{pair.text}: both {first} and {second} match it; move one away")
    if need_references and pair.by_line and not pair.summaries:
        raise InputError(
            f"{pair.text}: no summary file matches it, as test.target does test.source"
        )
    summary = pair.summaries[0] if need_references and pair.summaries else None
    if not pair.by_line:
        reference = _whole(summary) if summary else ""
        entry = _entry(pair.id, _whole(pair.text), reference)
        if format_suffix(pair.text) == ".md":
            entry = replace(entry, body=partial(_markdown_body, entry.id, entry.text))
        yield entry
        return
    if summary and (counts := (_count_lines(pair.text), _count_lines(summary)))[0] != counts[1]:
        raise InputError(
            f"{pair.text} has {counts[0]} lines and {summary} has {counts[1]};"
            " each document and each summary must take one line"
        )
    lines = zip_longest(file_lines(pair.text), file_lines(summary) if summary else (), fillvalue="")
    for number, (text, reference) in enumerate(lines, 1):
        yield _entry(f"{pair.id}:{number}", text.rstrip("\r\n"), reference.strip())


def _read_name(path: Path) -> _Name:
    words = [word for word in _words(path.name) if word not in _FORMAT_WORDS]
    key = [word for word in words if word not in _ROLE_WORDS]
    # A folder such as "News Articles" gives the role, and is no part of the key.
    role_folders = [folder for folder in path.parts[:-1] if _ROLE_WORDS & set(_words(folder))]
    folders = [folder for folder in path.parts[:-1] if folder not in role_folders]
    roles = set(_words(role_folders[-1]) if role_folders else words)
    if role_folders and not _SUMMARY_WORDS & roles and _SUMMARY_WORDS & set(words[-1:]):
        roles = set(words[-1:])
    names_a_split = not key or bool(_SPLIT_WORDS & set(key) and not any(map(str.isdigit, key)))
    by_line = not role_folders and (names_a_split or format_suffix(path) in _ALIGNED_SUFFIXES)
    is_text = bool(_TEXT_WORDS & roles)
    return _Name((*folders, *key), bool(_SUMMARY_WORDS & roles), is_text, by_line)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name.lower())


def _is_aligned(pair: Pair) -> bool:
    if pair.text and format_suffix(pair.text) in _ALIGNED_SUFFIXES:
        return True
    with suppress(InputError):  # damage is reported when the file is read
        if pair.text and pair.summaries:
            return _count_lines(pair.text) == _count_lines(pair.summaries[0]) > 1
    return False


def _count_lines(path: Path) -> int:
    """Up to the last that holds anything."""
    return max((n for n, line in enumerate(file_lines(path), 1) if line.strip()), default=0)


def _whole(path: Path) -> str:
    lines, size = [], 0
    for line in file_lines(path):
        lines.append(line)
        size += len(line)
        check_size(str(path), size, MAX_RECORD_CHARACTERS)
    return "".join(lines)


def _markdown_body(id: str, text: str) -> Document:
    return document_from_bytes(id, text.encode(), ".md")


def _entry(id: str, text: str, reference: str) -> Entry:
    body = without_marks(text)
    return Entry(id, joined(body), partial(_body, id, body), worded(without_marks(reference)))


def _body(id: str, text: TextOrSentences) -> Document:
    if isinstance(text, str):
        return text_document(id, text)
    return Document.from_sentences(id, [sentence for sentence in text if sentence])
