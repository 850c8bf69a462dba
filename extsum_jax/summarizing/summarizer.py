"""A model, loaded and called. Validation, evaluation and `summarize` all predict through here."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.document import Document, in_groups
from extsum_jax.errors import InputError
from extsum_jax.readers.conversations.tags import with_speakers
from extsum_jax.readers.files import document_from_bytes, document_from_text, read_document
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.sections import skip_sections
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.passages import best_passages
from extsum_jax.selection.prediction import Predict, Prediction
from extsum_jax.selection.strategies import Scored, Selector
from extsum_jax.summary import Summary

logger = logging.getLogger(__name__)

# A string is the text itself, a list its sentences, a Path a file and bytes a file's content.
DocumentLike = str | Sequence[str] | Path | bytes | Document


@dataclass(frozen=True, repr=False)
class Summarizer:
    name: str
    predict: Predict
    selector: Selector = field(default_factory=Selector)
    vocabulary: Vocabulary | None = None
    baseline: str | None = None  # which one this is; a trained model may have any name
    run: str | None = None  # the workdir, if this is a run's best checkpoint
    origin: Mapping[str, Any] = field(default_factory=dict)  # the experiment and seed behind it

    def __call__(self, text: DocumentLike, **options: Any) -> Summary:
        """Summarize one text. The options are those of `pipe`."""
        document = as_document(
            text, "0", options.pop("skip_section", ()), options.pop("input_format", None)
        )
        return next(self.pipe([require_sentences(document)], **options))

    def pipe(
        self,
        texts: Iterable[DocumentLike],
        *,
        sentences: int | None = None,
        words: int | None = None,
        ratio: float | None = None,
        strategy: str | None = None,
        block_trigrams: bool | None = None,
        passages: bool = False,
        skip_section: str | Sequence[str] = (),
        input_format: str | None = None,
    ) -> Iterator[Summary]:
        """Summarize many texts, in order and in batches.

        Give at most one of `sentences`, `words` and `ratio`; with none the model sets the length.
        `input_format`, such as "md", is the format of strings, bytes and files.
        A text with no sentences keeps its place, with an empty summary and a warning.
        """
        if isinstance(texts, str | bytes):
            raise InputError("pipe() takes several texts; call the summarizer itself on one")
        budget = Budget(sentences, words, ratio)
        jobs = (
            (as_document(text, str(i), skip_section, input_format), budget)
            for i, text in enumerate(texts)
        )
        for summary, prediction in self.select(jobs, strategy, block_trigrams):
            yield self._with_passages(summary, prediction, budget) if passages else summary

    def select(
        self,
        jobs: Iterable[tuple[Document, Budget]],
        strategy: str | None = None,
        block_trigrams: bool | None = None,
    ) -> Iterator[tuple[Summary, Prediction]]:
        """Each document's summary at its own length, and the prediction behind it."""
        selector = self.selector.with_options(strategy, block_trigrams)
        lengths = partial(token_lengths, self.vocabulary)
        for group in in_groups(jobs, lambda job: job[0]):
            # A document may be asked for at several lengths.
            documents = list({id(each): each for each, _ in group if each.sentences}.values())
            made = self.predict(documents) if documents else []
            predictions = dict(zip(map(id, documents), made, strict=True))
            for document, budget in group:
                if not document.sentences:
                    logger.warning("%s", _nothing_in(document))
                    yield Summary(document, (), ()), Prediction(np.zeros(0))
                    continue
                prediction = predictions[id(document)]
                scored = Scored(document, prediction, self.predict, lengths)
                chosen = tuple(selector(scored, budget))
                yield Summary(document, chosen, tuple(prediction.scores.tolist())), prediction

    def _with_passages(self, summary: Summary, prediction: Prediction, budget: Budget) -> Summary:
        if not summary.indices:
            return replace(summary, passages=())
        if prediction.tokens is None:
            raise InputError(f"{self.name} scores whole sentences; passages need a ChunkSumm model")
        words = budget.words or max(1, count_words(summary.text))
        return replace(summary, passages=best_passages(summary.document, prediction.tokens, words))

    def __repr__(self) -> str:
        return f"Summarizer({self.name!r})"


def as_document(
    text: DocumentLike,
    id: str,
    skip_section: str | Sequence[str] = (),
    input_format: str | None = None,
) -> Document:
    """A text of punctuation alone has no sentences."""
    if isinstance(text, Document):
        document = text
    elif isinstance(text, Path):
        document = read_document(text, input_format)
    elif isinstance(text, bytes):
        document = document_from_bytes(id, text, input_format=input_format)
    elif isinstance(text, str):
        document = document_from_text(id, text, input_format)
    elif isinstance(text, Sequence) and all(isinstance(sentence, str) for sentence in text):
        texts = list(map(str, text))
        check_size(id, sum(map(len, texts)))
        document = Document.from_sentences(id, texts)
        document = document.keep([i for i, sentence in enumerate(texts) if sentence.strip()])
    else:
        raise InputError(
            f"text {id} is a {type(text).__name__}; give a string, its sentences, bytes or a Path"
        )
    document = with_speakers(document)
    for name in [skip_section] if isinstance(skip_section, str) else skip_section:
        whole, document = document, skip_sections(document, [name])
        if len(document.sentences) == len(whole.sentences):
            logger.warning("document %s has no section %r to skip", document.id, name)
    has_words = any(character.isalnum() for text in document.texts for character in text)
    return document if has_words else document.keep([])


def require_sentences(document: Document) -> Document:
    if not document.sentences:
        raise InputError(_nothing_in(document))
    return document


def _nothing_in(document: Document) -> str:
    return f"document {document.id} has no sentences to summarize"


def token_lengths(vocabulary: Vocabulary | None, document: Document) -> list[int]:
    """Each sentence's length in tokens; without a tokenizer, at four tokens to three words."""
    if vocabulary is None:
        return [count_words(text) * 4 // 3 for text in document.texts]
    return [len(sentence) for sentence in vocabulary.encode([document])[0]]
