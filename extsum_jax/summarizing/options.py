"""What a caller may ask of a summary, checked before any text is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from numbers import Real
from typing import Any, Self

import numpy as np

from extsum_jax.errors import InputError
from extsum_jax.readers.catalog import named_format
from extsum_jax.selection.budget import Budget

_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "a number": (Real, ("sentences", "words", "ratio")),
    "True or False": (bool | np.bool_, ("block_trigrams", "passages", "per_section")),
    "a string": (str, ("query", "strategy", "input_format")),
}


@dataclass(frozen=True)
class Options:
    """Named like the flags of `extsum summarize`."""

    sentences: int | None = None
    words: int | None = None
    ratio: float | None = None
    query: str | None = None
    strategy: str | None = None
    block_trigrams: bool | None = None
    passages: bool = False
    section: Sequence[str] = ()
    skip_section: Sequence[str] = ()
    per_section: bool = False
    input_format: str | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Raises InputError for an unknown name or a bad value. None leaves an option unset."""
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                close = get_close_matches(name, known, 1)
                hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
                raise InputError(f"unknown option {name}; {hint}")
        given = {name: value for name, value in keywords.items() if value is not None}
        for wanted, (kind, names) in _KINDS.items():
            for name in filter(given.__contains__, names):
                if not isinstance(given[name], kind):
                    raise InputError(f"{name} must be {wanted}, not {given[name]!r}")
        for name in given.keys() & {"section", "skip_section"}:
            given[name] = _headings(name, given[name])
        if "query" in given:
            given["query"] = " ".join(given["query"].split())
        return cls(**given)

    def __post_init__(self) -> None:
        Budget(self.sentences, self.words, self.ratio)
        if self.input_format:
            named_format(self.input_format)
        if self.query is not None and not any(map(str.isalnum, self.query)):
            raise InputError("the query has no words; give a question or a topic, or no query")

    @property
    def budget(self) -> Budget:
        return Budget(self.sentences, self.words, self.ratio)


def _headings(option: str, value: Any) -> tuple[str, ...]:
    names = tuple(value) if isinstance(value, list | tuple | set | np.ndarray) else (value,)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{option} must be a heading or a list of headings, not {value!r}")
    return names
