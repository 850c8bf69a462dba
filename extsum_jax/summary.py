"""What a model chose from a document."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Self

from extsum_jax.document import Document, Sentence
from extsum_jax.page import render_fragment, render_joint_fragment


class ScoredSentence(NamedTuple):
    """A sentence of the document. `text` is exactly `source[start:end]`."""

    index: int  # type: ignore[assignment]  # the JSON contract's name hides tuple.index
    text: str
    score: float
    start: int
    end: int
    section: str | None
    page: int | None
    speaker: str | None
    time: str | None
    document: str | None = None  # its id, in a summary of several


class Passage(NamedTuple):
    """A run of high-scoring tokens, which may be part of a sentence or span several."""

    text: str
    score: float
    start: int
    end: int

    @property
    def line(self) -> str:
        return " ".join(self.text.split())


class Section(NamedTuple):
    """A section that was summarized by itself. Text before the first heading has no title."""

    title: str | None
    indices: tuple[int, ...]  # its chosen sentences
    picks: Sequence[Sentence | Passage]


@dataclass(frozen=True, repr=False)
class Summary:
    document: Document
    indices: tuple[int, ...]  # the chosen sentences, in document order
    scores: tuple[float, ...]  # one per sentence of the document; higher is better
    passages: tuple[Passage, ...] | None = None
    sections: tuple[Section, ...] | None = None

    @classmethod
    def of_sections(cls, document: Document, parts: Sequence[tuple[str | None, Self]]) -> Self:
        """One summary from those of all the document's sections, each with its heading."""
        sections: list[Section] = []
        scores: list[float] = []
        for title, part in parts:
            if part.indices:
                indices = tuple(len(scores) + index for index in part.indices)
                sections.append(Section(title, indices, part.picks))
            scores += part.scores
        passages = tuple(passage for _, part in parts for passage in part.passages or ())
        return cls(
            document,
            tuple(index for section in sections for index in section.indices),
            tuple(scores),
            None if parts[0][1].passages is None else passages,
            tuple(sections),
        )

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def title(self) -> str:
        """The document's title, or the heading that all of it stands under, or its file's name."""
        document = self.document
        name = document.path.name if document.path else document.id
        return document.title or document.top_heading or name

    @property
    def query(self) -> str | None:
        return self.document.query

    @property
    def is_unanswered(self) -> bool:
        """Whether the summary is empty because nothing in the document bears on the query."""
        return bool(self.query and self.scores and not self.indices)

    @property
    def picks(self) -> Sequence[Sentence | Passage]:
        """The passages if they were asked for, or else the chosen sentences."""
        if self.passages is not None:
            return self.passages
        return [self.document.sentences[index] for index in self.indices]

    @property
    def picks_by_section(self) -> list[tuple[str | None, Sequence[Sentence | Passage]]]:
        """All under no heading, unless each section was summarized by itself."""
        if self.sections is None:
            return [(None, self.picks)]
        return [(section.title, section.picks) for section in self.sections]

    def score_of(self, pick: Sentence | Passage) -> float:
        if isinstance(pick, Passage):
            return pick.score
        return self.scores[
            bisect_left(self.document.sentences, pick.start, key=attrgetter("start"))
        ]

    @property
    def sentences(self) -> list[ScoredSentence]:
        return [self._scored(index) for index in self.indices]

    @property
    def all_sentences(self) -> list[ScoredSentence]:
        return [self._scored(index) for index in range(len(self.scores))]

    @property
    def text(self) -> str:
        """One sentence, or passage, per line. `str(summary)` adds speakers and times."""
        return "\n".join(" ".join(pick.text.split()) for pick in self.picks)

    def to_dict(self, scores: bool = False) -> dict[str, Any]:
        """The JSON form; `scores` adds the source and every sentence's score."""
        record: dict[str, Any] = {"id": self.id}
        if self.document.title:
            record["title"] = self.document.title
        record |= _answer_fields(self) | {"sentences": _known_fields(self.sentences)}
        if self.sections is not None:
            record["sections"] = [
                {"title": section.title, "indices": list(section.indices)}
                for section in self.sections
            ]
        if self.passages is not None:
            record["passages"] = [passage._asdict() for passage in self.passages]
        if scores:
            record |= {"scores": _known_fields(self.all_sentences), "source": self.document.source}
        return record

    def _scored(self, index: int) -> ScoredSentence:
        fields = self.document.sentences[index]._asdict()
        return ScoredSentence(index=index, score=self.scores[index], **fields)

    def __str__(self) -> str:
        return "\n\n".join(
            "\n".join([f"## {title}"] * bool(title) + [pick.line for pick in picks])
            for title, picks in self.picks_by_section
        )

    def _repr_html_(self) -> str:
        return render_fragment(self)

    def __repr__(self) -> str:
        return f"Summary(id={self.id!r}, text={self.text!r})"


@dataclass(frozen=True, repr=False)
class JointSummary:
    """One summary of several documents."""

    parts: tuple[Summary, ...]  # what it takes from each document, if anything, in the order given

    @property
    def title(self) -> str:
        return f"Summary of {len(self.parts):,} document{'s' * (len(self.parts) != 1)}"

    @property
    def names(self) -> list[str]:
        """What tells each document from the others: its title, or else its id."""
        uses = Counter(part.title for part in self.parts)
        return [part.title if uses[part.title] == 1 else part.id for part in self.parts]

    @property
    def query(self) -> str | None:
        return next((part.query for part in self.parts if part.scores), None)

    @property
    def is_unanswered(self) -> bool:
        return bool(self.query) and not any(part.indices for part in self.parts)

    @property
    def sentences(self) -> list[ScoredSentence]:
        """Each names its `document`, into which its index and offsets point."""
        return [each._replace(document=part.id) for part in self.parts for each in part.sentences]

    @property
    def text(self) -> str:
        """One sentence per line. `str(summary)` adds speakers, times and documents."""
        return "\n".join(part.text for part in self.parts if part.indices)

    def to_dict(self, scores: bool = False) -> dict[str, Any]:
        """The JSON form; `scores` adds each document's source, and every sentence's score."""
        record: dict[str, Any] = {"documents": [part.id for part in self.parts]}
        record |= _answer_fields(self) | {"sentences": _known_fields(self.sentences)}
        if scores:
            record["scores"] = _known_fields(
                [s._replace(document=part.id) for part in self.parts for s in part.all_sentences]
            )
            record["sources"] = [part.document.source for part in self.parts]
        return record

    def __str__(self) -> str:
        return "\n".join(f"{pick.line} [{part.id}]" for part in self.parts for pick in part.picks)

    def _repr_html_(self) -> str:
        return render_joint_fragment(self)

    def __repr__(self) -> str:
        return f"JointSummary(text={self.text!r})"


AnySummary = Summary | JointSummary


def _answer_fields(summary: AnySummary) -> dict[str, Any]:
    return {"query": summary.query, "answered": bool(summary.sentences)} if summary.query else {}


def _known_fields(sentences: list[ScoredSentence]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in sentence._asdict().items() if value is not None}
        for sentence in sentences
    ]
