"""A document as a corpus holds it, before the costly step of splitting it into sentences."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from extsum_jax.corpora.letters import has_words
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.sentences import sentence_spans

# A string is still to be split; a tuple holds sentences.
TextOrSentences = str | tuple[str, ...]
LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


@dataclass(frozen=True)
class Entry:
    id: str
    text: str  # the whole body, to tell empty and repeated documents
    body: Callable[[], Document]  # its sentences, sections and labels
    references: tuple[TextOrSentences, ...] = ()
    is_split: bool = False  # the corpus chose the sentences itself
    is_abstract: bool = False  # the reference is known to be the authors' abstract
    is_labelled: bool = False  # some sentence is labelled as belonging to the summary
    has_reference_lines: bool = False  # each line of a reference is a sentence
    error: InputError | None = None  # why its record could not be read

    @classmethod
    def unreadable(cls, id: str, error: InputError) -> Self:
        """It takes up its id, so that the others' ids do not depend on what is wrong with it."""
        # A copy, as the error's traceback would keep the whole record in memory.
        return cls(id, "", lambda: Document(id, "", ()), error=InputError(str(error)))

    def split_references(self) -> tuple[tuple[str, ...], ...]:
        if self.has_reference_lines:
            return tuple(tuple(LINE.findall(joined(each))) for each in self.references)
        return tuple(map(sentences_of, self.references))

    @property
    def is_usable(self) -> bool:
        """Whether it can be trained on and scored."""
        return has_words(self.text) and (self.is_labelled or bool(self.references))


def joined(text: TextOrSentences) -> str:
    return text if isinstance(text, str) else "\n".join(text)


def sentences_of(text: TextOrSentences) -> tuple[str, ...]:
    if isinstance(text, str):
        return tuple(text[start:end] for start, end in sentence_spans(text))
    return tuple(sentence for sentence in text if sentence.strip())


def worded(*references: TextOrSentences) -> tuple[TextOrSentences, ...]:
    """The references that are not empty."""
    return tuple(reference for reference in references if has_words(joined(reference)))
