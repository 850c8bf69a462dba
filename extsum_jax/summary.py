"""What a model chose from a document."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from extsum_jax.document import Document
from extsum_jax.page import render_fragment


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


class Passage(NamedTuple):
    """A run of high-scoring tokens, which may be part of a sentence or span several."""

    text: str
    score: float
    start: int
    end: int


@dataclass(frozen=True, repr=False)
class Summary:
    document: Document
    indices: tuple[int, ...]  # the chosen sentences, in document order
    scores: tuple[float, ...]  # one per sentence of the document; higher is better
    passages: tuple[Passage, ...] | None = None

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def sentences(self) -> list[ScoredSentence]:
        return [self._scored(index) for index in self.indices]

    @property
    def all_sentences(self) -> list[ScoredSentence]:
        return [self._scored(index) for index in range(len(self.scores))]

    @property
    def text(self) -> str:
        """One sentence, or passage, per line. `str(summary)` adds speakers and times."""
        picks = self.sentences if self.passages is None else self.passages
        return "\n".join(" ".join(pick.text.split()) for pick in picks)

    def to_dict(self, scores: bool = False) -> dict[str, Any]:
        """The JSON form; `scores` adds the source and every sentence's score."""
        record: dict[str, Any] = {"id": self.id}
        if self.document.title:
            record["title"] = self.document.title
        record["sentences"] = _known_fields(self.sentences)
        if self.passages is not None:
            record["passages"] = [passage._asdict() for passage in self.passages]
        if scores:
            record |= {"scores": _known_fields(self.all_sentences), "source": self.document.source}
        return record

    def _scored(self, index: int) -> ScoredSentence:
        fields = self.document.sentences[index]._asdict()
        return ScoredSentence(index=index, score=self.scores[index], **fields)

    def __str__(self) -> str:
        if self.passages is not None:
            return self.text
        return "\n".join(self.document.sentences[index].line for index in self.indices)

    def _repr_html_(self) -> str:
        return render_fragment(self)

    def __repr__(self) -> str:
        return f"Summary(id={self.id!r}, text={self.text!r})"


def _known_fields(sentences: list[ScoredSentence]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in sentence._asdict().items() if value is not None}
        for sentence in sentences
    ]
