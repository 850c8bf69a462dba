"""Which of a record's fields hold its text and its summaries, judged by name and by content."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import regex

from extsum_jax.corpora.fields import (
    COMMON_SUMMARY_NAMES,
    COMMON_TEXT_NAMES,
    ID_NAMES,
    NO_FIELD,
    SEVERAL_SUMMARIES_NAMES,
    SUMMARY_NAMES,
    TEXT_NAMES,
    Fields,
    column_key,
    is_abstract,
)
from extsum_jax.corpora.streams import Record
from extsum_jax.errors import InputError

_NUMBERED_SUMMARY = re.compile(r"(summary|reference)\d+")
_NEVER_TEXT = {*SUMMARY_NAMES, *COMMON_SUMMARY_NAMES, *SEVERAL_SUMMARIES_NAMES, "sections"}
# Scripts without spaces count two letters as a word.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{2}|(?<!\S)\S?\p{L}"
)
_SENTENCE_END = regex.compile(r"(?r)[\p{L}\p{M}] ?\p{Sentence_Terminal}\W{0,3}\Z")
_FEWEST_WORDS = 4


class Columns(NamedTuple):
    """Field names as the record spells them; None or empty where it has no such field."""

    id: str | None
    text: str
    summaries: tuple[str, ...]  # each holds one summary
    summary_list: str | None  # holds several
    labels: str | None
    sections: str | None
    title: str | None
    query: str | None
    why_no_summary: str


def is_prose(text: str) -> bool:
    """Whether it is a sentence or a few words, and no code, number, address or category."""
    opening = text[:200]
    return len(_WORD.findall(opening)) >= _FEWEST_WORDS or bool(_SENTENCE_END.search(opening))


def prose_length(name: str, sample: Sequence[Record]) -> float:
    """The mean length of a field's values; 0 if most of those that are filled are not prose."""
    texts = [text for record in sample if (text := _flat(record.get(name)).strip())]
    if not texts or 2 * sum(map(is_prose, texts)) < len(texts):
        return 0
    return sum(map(len, texts)) / len(texts)


def choose_columns(names: Sequence[str], sample: Sequence[Record], fields: Fields) -> Columns:
    """The columns of records with these names. Raises InputError if the text's is in doubt."""
    by_key = {column_key(name): name for name in reversed(names)}

    def named(keys: Iterable[str], *taken: str | None) -> list[str]:
        return [by_key[key] for key in keys if key in by_key and by_key[key] not in taken]

    def given(name: str | None) -> str | None:
        return name if name is None or name in names else by_key.get(column_key(name))

    def with_prose(candidates: Iterable[str]) -> list[str]:
        return [name for name in candidates if prose_length(name, sample)]

    def required(role: str, name: str | None) -> str | None:
        if name and given(name) is None:
            raise InputError(_missing(names, role, name, []))
        return given(name or None)

    id = required("id", fields.id) or _first(named(ID_NAMES))
    query = None if fields.query == NO_FIELD else required("query", fields.query)
    summary = given(fields.summary)
    if fields.text:
        text = given(fields.text)
    else:
        sure, common = named(TEXT_NAMES, summary, query), named(COMMON_TEXT_NAMES, summary, query)
        others = [name for name in names if name not in (summary, query)]
        text = _choose_text(sure, common, others, sample)
    if text is None:
        raise InputError(_missing(names, "text", fields.text, named(COMMON_TEXT_NAMES)))
    common = named(COMMON_SUMMARY_NAMES, text)
    if not fields.summary:
        summary = _first(named(SUMMARY_NAMES, text) or with_prose(common))
    summaries, summary_list = [summary] if summary else [], None
    # SciTLDR's `target` looks like one summary's sentences, but lists several summaries.
    if summary and (column_key(summary) in SEVERAL_SUMMARIES_NAMES or "sourcelabels" in by_key):
        summaries, summary_list = [], summary
    elif not fields.summary and not (summary and is_abstract(summary)):
        # Beside an abstract, `references` is the bibliography.
        summaries += [name for name in names if _NUMBERED_SUMMARY.fullmatch(column_key(name))]
        listed = named(SEVERAL_SUMMARIES_NAMES)
        summary_list = _first([name for name in listed if not _holds_codes(name, sample)])
    return Columns(
        id,
        text,
        tuple(summaries),
        summary_list,
        _first(named(["labels"])),
        _first(named(["sections"])),
        _first(named(["title"], text, summary)),  # as the summary, it would give the answer away
        query if fields.query else _first(named(["query"], text, summary)),
        _missing(names, "summary", fields.summary, common),
    )


def _choose_text(
    sure: list[str], common: list[str], names: list[str], sample: Sequence[Record]
) -> str | None:
    """A telling name that holds prose, or else a common one that no other column rivals."""
    for name in sure:
        if prose_length(name, sample):
            return name
    others = [name for name in names if not _is_never_text(column_key(name))]
    lengths = {name: prose_length(name, sample) for name in others}
    best = max(common, key=lengths.__getitem__, default=None)
    # A shop's `article` is a number. Empty or terse texts are texts all the same.
    if sure and (column_key(sure[0]) == "text" or not any(lengths.values())):
        return sure[0]
    if best is None or not lengths[best]:
        return next((name for name in sure if not _holds_codes(name, sample)), None)
    rivals = [n for n in others if lengths[n] >= lengths[best] * (0.5 if n in common else 2)]
    if rivals != [best]:
        raise InputError(
            f"the text could be in {' or '.join(map(_shown, dict.fromkeys([best, *rivals])))}."
            " Name it with --text-field"
        )
    return best


def _is_never_text(key: str) -> bool:
    return key in _NEVER_TEXT or bool(_NUMBERED_SUMMARY.fullmatch(key))


def _holds_codes(name: str, sample: Sequence[Record]) -> bool:
    """Whether the field is filled, but not with prose."""
    return any(_flat(record.get(name)).strip() for record in sample) and not prose_length(
        name, sample
    )


def _flat(value: Any, depth: int = 3) -> str:
    if isinstance(value, list) and depth:
        return " ".join(_flat(item, depth - 1) for item in value)
    return str(value) if isinstance(value, str | int) else ""


def _missing(names: Sequence[str], role: str, given: str | None, refused: list[str]) -> str:
    wanted = f"field {given!r}" if given else f"{role} field"
    found = ", ".join(map(_shown, names[:30])) or "nothing"
    why = f", and {_shown(refused[0])} holds no prose" if refused and not given else ""
    return f"no {wanted}; found {found}{why}. Name it with --{role}-field"


def _shown(name: str) -> str:
    return repr(name[:40])


def _first(names: list[str]) -> str | None:
    return names[0] if names else None
