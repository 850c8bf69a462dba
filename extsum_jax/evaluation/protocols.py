"""What a summary is scored against, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from extsum_jax.batching.chunks import MARKERS, chunk_ranges, long_enough
from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.document import Document
from extsum_jax.rouge.report_oracle import report_extract
from extsum_jax.rouge.scoring import Scorer
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.summarizer import token_lengths

PROTOCOLS = ("standard", "bertsum-report")
_CHUNK_TOKENS, _SHORTEST_CHUNK, _SENTENCES_PER_CHUNK = 512, 200, 3  # the report's


@dataclass(frozen=True)
class Case:
    """One summary to make and score. The report's protocol has one per reference."""

    owner: int  # the document's index in the test set
    document: Document
    budget: Budget
    target: tuple[int, ...] | None = None  # the oracle's extract, where that is the reference

    @property
    def references(self) -> tuple[tuple[str, ...], ...]:
        if self.target is None:
            return self.document.references
        return (tuple(self.document.sentences[index].text for index in self.target),)

    @cached_property
    def scorer(self) -> Scorer:
        if self.target is None:
            return Scorer(self.document)
        extract = " ".join(self.references[0])
        return Scorer(replace(self.document, references=((extract,),)), stem=False)

    def score(self, sentences: Sequence[str]) -> np.ndarray:
        """Precision, recall and F1: [metrics, 3]."""
        return self.scorer(sentences if self.target is None else [" ".join(sentences)])


def make_cases(
    documents: Sequence[Document], protocol: str, budget: Budget, chunked: bool, first: int = 0
) -> list[Case]:
    """`first` is the first document's index in the test set."""
    if protocol == "standard":
        return [Case(owner, document, budget) for owner, document in enumerate(documents, first)]
    cases = []
    for owner, document in enumerate(documents, first):
        for reference in document.references:
            limit = _SENTENCES_PER_CHUNK if chunked else len(reference)
            if extract := report_extract(document, reference, limit):
                cases.append(Case(owner, document, Budget(len(extract)), tuple(extract)))
    return cases


def as_chunks(documents: Sequence[Document], vocabulary: Vocabulary) -> list[Document]:
    """Each chunk that BERTSUM would train on, as a document with the whole one's references."""
    chunks = []
    for document in documents:
        lengths = token_lengths(vocabulary, document)
        ranges = chunk_ranges(lengths, _CHUNK_TOKENS)
        sizes = [sum(lengths[index] + MARKERS for index in chunk) for chunk in ranges]
        for number, chunk in compress(enumerate(ranges), long_enough(sizes, _SHORTEST_CHUNK)):
            chunks.append(replace(document.keep(chunk), id=f"{document.id}#chunk{number}"))
    return chunks
