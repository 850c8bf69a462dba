"""A text split into sentences, with whatever a corpus knows about it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

Item = TypeVar("Item")
_GROUP_CHARACTERS = 400_000  # enough to pack rows tightly, and little to hold in memory


class Sentence(NamedTuple):
    """A candidate for the summary. `text` is exactly `document.source[start:end]`."""

    text: str
    start: int
    end: int
    section: str | None = None
    page: int | None = None
    speaker: str | None = None
    time: str | None = None  # "00:04:39" into a recording, or a message's date and time

    @property
    def attribution(self) -> str:
        """What to show before the sentence, unless it opens with its speaker's tag already."""
        tag = rf"[\W\d]*{re.escape(self.speaker or '')}(?: \([^()]*\))? ?[:：]"
        if self.speaker and re.match(tag, self.text):
            return ""
        return attribution(self.speaker, self.time)

    @property
    def line(self) -> str:
        """The sentence as text output shows it."""
        return " ".join((self.attribution + self.text).split())


def attribution(speaker: str | None, time: str | None) -> str:
    """Who spoke and when, as "[00:04:39] Ana: ", or as much of that as is known."""
    return (f"[{time}] " if time else "") + (f"{speaker}: " if speaker else "")


def single_spaced(text: str) -> str:
    """The text's words with one space between them, as most texts already are."""
    is_plain = text.isprintable() and "  " not in text
    return text.strip() if is_plain else " ".join(text.split())


class Heading(NamedTuple):
    """`source[start:end]` is the heading as written. A lower level is nearer the top."""

    title: str
    level: int
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    """`sentences` holds the body only; headings, tables and the like stay in `source`."""

    id: str
    source: str
    sentences: tuple[Sentence, ...]
    references: tuple[tuple[str, ...], ...] = ()  # each human summary, as sentences
    labels: tuple[float, ...] | None = None  # the corpus's own, one per sentence, in [0, 1]
    headings: tuple[Heading, ...] = ()
    title: str | None = None
    query: str | None = None  # the question or topic that its summary should answer
    path: Path | None = field(default=None, compare=False)  # of the file that holds it alone

    @classmethod
    def from_sentences(
        cls,
        id: str,
        texts: Sequence[str],
        references: Sequence[Sequence[str]] = (),
        labels: Sequence[float] | None = None,
        sections: Sequence[str | None] | None = None,
    ) -> Self:
        """A document whose source is the given sentences joined by newlines."""
        sentences, start = [], 0
        for text, section in zip(texts, sections or [None] * len(texts), strict=True):
            sentences.append(Sentence(text, start, start + len(text), section))
            start += len(text) + 1
        return cls(
            id,
            "\n".join(texts),
            tuple(sentences),
            tuple(map(tuple, references)),
            None if labels is None else tuple(labels),
        )

    @property
    def texts(self) -> list[str]:
        return [sentence.text for sentence in self.sentences]

    @property
    def top_heading(self) -> str | None:
        """The heading that the whole document stands under, if there is one."""
        if not self.headings or self.source[: self.headings[0].start].strip():
            return None
        first, *others = self.headings
        return first.title if all(first.level < other.level for other in others) else None

    def keep(self, indices: Sequence[int]) -> Self:
        """The same source with only these sentences as candidates."""
        return replace(
            self,
            sentences=tuple(self.sentences[i] for i in indices),
            labels=None if self.labels is None else tuple(self.labels[i] for i in indices),
        )


def in_groups(items: Iterable[Item], document: Callable[[Item], Document]) -> Iterator[list[Item]]:
    """Consecutive items whose documents are worth tokenizing and scoring together."""
    return sized_groups(items, lambda item: sum(map(len, document(item).texts)))


def sized_groups(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Like `in_groups`, given each item's size in characters."""
    group: list[Item] = []
    characters = 0
    for item in items:
        group.append(item)
        characters += size(item)
        if characters >= _GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    if group:
        yield group
