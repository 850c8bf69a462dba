"""A model, loaded and called. Validation, evaluation and `summarize` all predict through here."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.document import Document, in_groups
from extsum_jax.errors import InputError
from extsum_jax.readers.sections import main_sections
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.passages import best_passages
from extsum_jax.selection.prediction import Predict, Prediction
from extsum_jax.selection.relevance import relevant_parts
from extsum_jax.selection.strategies import Scored, Selector
from extsum_jax.summarizing.options import Options
from extsum_jax.summarizing.texts import DocumentLike, batch_documents, lone_document, nothing_in
from extsum_jax.summarizing.together import joint_summary
from extsum_jax.summary import JointSummary, Summary

logger = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Summarizer:
    name: str
    predict: Predict
    selector: Selector = field(default_factory=Selector)
    vocabulary: Vocabulary | None = None
    baseline: str | None = None  # which one this is; a trained model may have any name
    run: str | None = None  # the workdir, if this is one of a run's checkpoints
    origin: Mapping[str, Any] = field(default_factory=dict)  # the experiment and seed behind it
    takes_queries: bool = False  # if not, `predict` never sees a document's query
    warm: Callable[[], None] | None = None  # compiles what `predict` will need

    def __call__(self, text: DocumentLike, **options: Any) -> Summary:
        """Summarize one text. The options are those of `pipe`."""
        checked = self._checked(options)
        return next(self._summaries([lone_document(text, checked)], checked))

    def pipe(self, texts: Iterable[DocumentLike], **options: Any) -> Iterator[Summary]:
        """Summarize many texts, in order and in batches.

        Length: at most one of `sentences`, `words` and `ratio`; with none the model sets it.
        Focus: `query`, `section`, `skip_section` and `per_section`.
        Selection: `strategy`, `block_trigrams` and `passages`.
        `input_format`, such as "md", is the format of strings, bytes and files.

        A text that is None or has no sentences keeps its place, with an empty summary.
        """
        checked = self._checked(options)
        return self._summaries(batch_documents(texts, checked), checked)

    def together(self, texts: Iterable[DocumentLike], **options: Any) -> JointSummary:
        """One summary of all the texts, with the options of `pipe`. A length is the whole's."""
        checked = self._checked(options)
        if checked.passages or checked.per_section:
            raise InputError("a summary of several documents has neither passages nor sections")
        documents = list(self._noting_queries(batch_documents(texts, checked)))
        selector = self.selector.with_options(checked.strategy, checked.block_trigrams)
        summary = joint_summary(documents, self._scored, selector, checked.budget)
        if summary.is_unanswered:
            logger.warning("nothing in these documents bears on the query")
        return summary

    def warm_up(self) -> None:
        """Compile now what documents of up to 60,000 words need, so that no later call waits."""
        if self.warm:
            self.warm()

    def select(
        self,
        jobs: Iterable[tuple[Document, Budget]],
        strategy: str | None = None,
        block_trigrams: bool | None = None,
    ) -> Iterator[tuple[Summary, Prediction]]:
        """Each document's summary at its own length, and the prediction behind it."""
        selector = self.selector.with_options(strategy, block_trigrams)
        for group in in_groups(jobs, lambda job: job[0]):
            # A document may be asked for at several lengths.
            documents = {id(each): each for each, _ in group if each.sentences}
            made = dict(zip(documents, self._scored(documents.values()), strict=True))
            for document, budget in group:
                if not document.sentences:
                    logger.warning("%s", nothing_in(document))
                    yield Summary(self._as_seen(document), (), ()), Prediction(np.zeros(0))
                    continue
                scored = made[id(document)]
                chosen, scores = selector(scored, budget), scored.prediction.scores.tolist()
                yield Summary(scored.document, tuple(chosen), tuple(scores)), scored.prediction

    def require_queries(self) -> None:
        if not self.takes_queries:
            raise InputError(
                f"{self.name} was not trained on queries; use general, bm25, "
                "or a coverage model trained on records with a `query`"
            )

    def _checked(self, keywords: Mapping[str, Any]) -> Options:
        options = Options.of(keywords)
        self.selector.with_options(options.strategy, options.block_trigrams)
        if options.query:
            self.require_queries()
        return options

    def _scored(self, documents: Iterable[Document]) -> Iterator[Scored]:
        lengths = partial(token_lengths, self.vocabulary)
        for group in in_groups(map(self._as_seen, documents), lambda document: document):
            for document, prediction in zip(group, self.predict(group), strict=True):
                yield Scored(document, prediction, self.predict, lengths)

    def _as_seen(self, document: Document) -> Document:
        is_hidden = document.query and not self.takes_queries
        return replace(document, query=None) if is_hidden else document

    def _noting_queries(self, documents: Iterable[Document]) -> Iterator[Document]:
        """A corpus may have a `query` column for another purpose, so no model refuses that."""
        is_noted = self.takes_queries
        for document in documents:
            if document.query and not is_noted:
                logger.warning("%s takes no queries, so the documents' own are not used", self.name)
                is_noted = True
            if self.baseline == "bm25" and document.sentences and not document.query:
                raise InputError(f"bm25 needs a query, and document {document.id} has none")
            yield self._as_seen(document)

    def _summaries(self, documents: Iterable[Document], options: Options) -> Iterator[Summary]:
        summarize = self._by_section if options.per_section else self._whole
        for summary in summarize(self._noting_queries(documents), options):
            if summary.is_unanswered:
                logger.warning("nothing in document %s bears on the query", summary.id)
            yield summary

    def _whole(self, documents: Iterable[Document], options: Options) -> Iterator[Summary]:
        budget = options.budget
        jobs = ((document, budget) for document in documents)
        for summary, prediction in self.select(jobs, options.strategy, options.block_trigrams):
            yield self._with_passages(summary, prediction, budget) if options.passages else summary

    def _by_section(self, documents: Iterable[Document], options: Options) -> Iterator[Summary]:
        for group in in_groups(documents, lambda document: document):
            outlines = [(document, main_sections(document)) for document in group]
            parts = self._whole(
                (each.keep(indices) for each, outline in outlines for _, indices in outline),
                options,
            )
            for document, outline in outlines:
                own = [next(parts) for _ in outline]
                for place in self._off_query(document, [indices for _, indices in outline]):
                    own[place] = replace(own[place], indices=())
                titles = [title for title, _ in outline]
                yield Summary.of_sections(document, list(zip(titles, own, strict=True)))

    def _off_query(self, document: Document, sections: list[range]) -> list[int]:
        """The sections that miss the query. Only scores of the whole compare between them."""
        if not document.query or len(sections) == 1:
            return []
        (whole,) = self._scored([document])
        spans = [slice(section.start, section.stop) for section in sections]
        return np.flatnonzero(~relevant_parts(whole, spans)).tolist()

    def _with_passages(self, summary: Summary, prediction: Prediction, budget: Budget) -> Summary:
        if not summary.indices:
            return replace(summary, passages=())
        if prediction.tokens is None:
            raise InputError(f"{self.name} scores whole sentences; passages need a ChunkSumm model")
        words = budget.words or max(1, count_words(summary.text))
        return replace(summary, passages=best_passages(summary.document, prediction.tokens, words))

    def __repr__(self) -> str:
        return f"Summarizer({self.name!r})"


def token_lengths(vocabulary: Vocabulary | None, document: Document) -> list[int]:
    """Each sentence's length in tokens; without a tokenizer, at four tokens to three words."""
    if vocabulary is None:
        return [count_words(text) * 4 // 3 for text in document.texts]
    return [len(sentence) for sentence in vocabulary.encode([document])[0]]
