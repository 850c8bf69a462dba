"""Coverage: forecast what the reference will say, then choose the sentences that say most of it."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from extsum_jax.batching.batches import Batch, BatchLimits, Example
from extsum_jax.config import is_public
from extsum_jax.document import Document
from extsum_jax.encoder.network import Encoder
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Forward, Method, sigmoid
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.coverage.choice import Choice
from extsum_jax.methods.coverage.familiarity import unfamiliarity, without_profiles, word_profiles
from extsum_jax.methods.coverage.features import document_features
from extsum_jax.methods.coverage.head import CoverageHead
from extsum_jax.methods.coverage.network import CoverageNetwork, coverage_loss
from extsum_jax.methods.coverage.openers import OpenerCounts
from extsum_jax.methods.coverage.queries import QUERIES, QueryMatch
from extsum_jax.methods.coverage.rows import Placement, pack_documents
from extsum_jax.methods.coverage.word_states import WordStates
from extsum_jax.methods.coverage.word_tokens import TOKEN_ARRAYS, pack_tokens, word_tokens
from extsum_jax.methods.coverage.word_vectors import word_vector_tables
from extsum_jax.methods.encoded import encoder_spec
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.rouge.oracle import sentence_labels
from extsum_jax.rouge.priors import look_up
from extsum_jax.rouge.public_priors import PUBLIC, public_priors, with_public_priors
from extsum_jax.selection.expected_rouge import Forecast
from extsum_jax.selection.prediction import CoverageSelection, Prediction

# The priors of more documents than this would not fit the tables' 16-bit counts, or memory.
_MOST_COUNTED = 30_000
# One training document in so many is read with every word unknown, as in another language.
_FOREIGN_EVERY = 24
_SEARCHED_FOR_QUERIES = 100  # documents, which come from each training corpus in turn


class Coverage(Method):
    @staticmethod
    def configure(config: ConfigDict) -> None:
        config.encoder.name = ""  # name one to add its token states to the head's words
        config.examples.max_tokens = 256  # per encoder block
        config.examples.priors = (30_000, 220_000)  # unigrams and bigrams kept in the tables
        config.examples.context = False  # True adds the title, and the kind of document
        config.examples.word_vectors = ""  # an encoder whose embedding table gives words meanings
        config.examples.cache_states = False  # True stores a frozen encoder's states in the data
        config.labels.extracts = 3  # oracle extracts averaged into each sentence's label
        config.head.width = 32  # of the states of words and n-grams
        config.head.sentence_width = 64  # of the states of sentences
        config.head.rounds = 2  # of exchange between words, n-grams and sentences
        config.head.dropout = 0.15  # in the head
        config.head.unigram_levels = 24  # the most uses of one word that a forecast tells apart
        config.head.bigram_levels = 4  # the most uses of one word pair that it tells apart
        config.train.optimizer = "muon"
        config.train.epochs = 2
        config.train.batch_size = 4
        config.train.learning_rate = 4e-3
        config.train.weight_decay = 0.05
        config.train.validations = 2
        config.selection.strategy = "coverage"
        config.selection.bigram_weight = 1.0  # of ROUGE-2 against ROUGE-1 in what is maximized
        config.selection.score_weight = 0.0  # extra hits for each word of a sentence that scores 1
        config.selection.gap_cost = (
            0.0  # hits lost for each word that lacks the sentence it leans on
        )
        # Extra hits for each word of a sentence that holds all that a query names.
        config.selection.match_weight = 0.4
        # (a, b): on unfamiliar kinds of text, expect a reference of a * words ** b. (0, 0) is off.
        config.selection.length_law = (0.0, 0.0)
        config.runtime.tokens_per_device = 16_384

    def __init__(self, blueprint: Blueprint, dtype: Any) -> None:
        super().__init__(blueprint, dtype)
        settings = self.config.head
        for key, value in settings.items():
            if key != "dropout" and value < 1:
                raise InputError(f"head.{key} must be at least 1")
        if len(law := self.config.selection.length_law) != 2 or min(law) < 0:
            raise InputError("selection.length_law must be two numbers, a scale and a power")
        encoder = Encoder(encoder_spec(blueprint, dtype)) if blueprint.architecture else None
        self.network = CoverageNetwork(CoverageHead(**settings), encoder)
        is_cached = self.config.examples.cache_states
        self._word_states = WordStates(self.config, encoder) if encoder and is_cached else None

    @staticmethod
    def fit_tables(config: ConfigDict, documents: Iterable[Document]) -> dict[str, np.ndarray]:
        if len(config.examples.priors) != 2 or min(config.examples.priors) < 0:
            raise InputError("examples.priors must be two counts, of unigrams and of bigrams")
        tables = word_vector_tables(name) if (name := config.examples.word_vectors) else {}
        if _has_queries(documents):
            tables[QUERIES] = np.ones(1, np.uint8)
        if not is_public(config, "train"):
            return tables | public_priors((), config.examples.priors, is_public=False)
        openers = OpenerCounts()
        counted = openers.counting(islice(documents, _MOST_COUNTED))
        priors = public_priors(counted, config.examples.priors, is_public=True)
        return tables | priors | openers.table() | word_profiles(documents)

    @staticmethod
    def inherit_tables(
        config: ConfigDict, tables: dict[str, np.ndarray], documents: Iterable[Document]
    ) -> dict[str, np.ndarray]:
        """The weights depend on the old priors, but the new corpus is what will be familiar."""
        if QUERIES not in tables and _has_queries(documents):
            raise InputError(
                f"the corpus has queries, and {config.init} was not trained on any. Start from "
                "general or from nothing, or ignore them with --query-field none."
            )
        priors = without_profiles(tables)
        if PUBLIC not in priors:
            priors = with_public_priors(priors, config.examples.priors)
        return priors | (word_profiles(documents) if is_public(config, "train") else {})

    @staticmethod
    def without_private_text(
        config: ConfigDict, tables: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        return with_public_priors(without_profiles(tables), config.examples.priors)

    @property
    def takes_queries(self) -> bool:
        return QUERIES in self.blueprint.tables

    def coverage(self, fitted: dict[str, np.ndarray]) -> CoverageSelection:
        return lambda document, prediction: prediction.choose

    def training_examples(self, documents: Sequence[Document]) -> list[list[Example]]:
        """One example for each reference."""
        asked = next((each for each in documents if each.query), None)
        if asked and not self.takes_queries:
            raise InputError(
                f"document {asked.id} has a query, unlike the first {_SEARCHED_FOR_QUERIES}. "
                "Put records with queries in a file of their own, or give --query-field none."
            )
        labelled = []
        for document in documents:
            ngrams = Ngrams(document)
            # The id differs between the copies of a repeated document, so they are read variously.
            draw = zlib.crc32(f"{document.id} {document.source[:200]}".encode(errors="replace"))
            priors = look_up(self.blueprint.tables, ngrams, training_on=document)
            if draw // 2 % _FOREIGN_EVERY == 0:
                priors = [0 * sums for sums in priors]
            seen = _without_sections(document) if draw % 2 else document
            if draw // 48 % 3 == 0:
                seen = replace(seen, title=None)
            inputs = self._inputs(seen, ngrams, priors, self._match(seen, ngrams))
            inputs = self._word_states(inputs) if self._word_states else inputs
            inputs["sentence_label"] = sentence_labels(
                document, extracts=self.config.labels.extracts
            )
            labelled.append([inputs | _targets(ngrams, text) for text in document.references])
        return labelled

    def preparing_weights(self) -> bytes:
        return self._word_states.checksum() if self._word_states else b""

    def token_count(self, example: Example) -> int:
        return len(example["word_unigram"])

    def batches(self, examples: Sequence[Example], limits: BatchLimits) -> list[Batch]:
        return [batch for batch, _ in self._pack(examples, limits)]

    def loss(self, outputs: Any, batch: Batch) -> jax.Array:
        return coverage_loss(outputs, batch)

    def predict(
        self, documents: Sequence[Document], forward: Forward, limits: BatchLimits
    ) -> list[Prediction]:
        ngrams = [Ngrams(document) for document in documents]
        examples, choices = [], []
        for document, own in zip(documents, ngrams, strict=True):
            match, priors = self._match(document, own), look_up(self.blueprint.tables, own)
            examples.append(self._inputs(document, own, priors, match) | self._fallback(own))
            choices.append(Choice(self.blueprint, document, own, match))
        packed = self._pack(examples, limits)
        predictions = {}
        for (_, places), outputs in zip(packed, forward(batch for batch, _ in packed), strict=True):
            for index, row, slots in places:
                forecast = Forecast(
                    outputs.unigrams[row, slots["unigram"]],
                    outputs.bigrams[row, slots["bigram"]],
                    np.expm1(outputs.log_length[row, slots["document"]]).item(),
                )
                scores = sigmoid(outputs.sentences[row, slots["sentence"]])
                predictions[index] = choices[index].prediction(forecast, scores)
        return [predictions[index] for index in range(len(documents))]

    def _match(self, document: Document, ngrams: Ngrams) -> QueryMatch | None:
        is_asked = document.query and self.takes_queries
        return QueryMatch(self.blueprint.tables, document, ngrams) if is_asked else None

    def _inputs(
        self, document: Document, ngrams: Ngrams, priors: list[np.ndarray], match: QueryMatch | None
    ) -> Example:
        tables, settings = self.blueprint.tables, self.config.examples
        inputs = document_features(document, ngrams, priors, tables, settings, match)
        if vocabulary := self.blueprint.vocabulary:
            inputs |= word_tokens(document, ngrams, vocabulary, self.config.examples.max_tokens)
        return inputs

    def _fallback(self, ngrams: Ngrams) -> Example:
        """How far to move the forecast's length, and to what logarithm: [1, 2]."""
        scale, power = self.config.selection.length_law
        weight = unfamiliarity(self.blueprint.tables, ngrams) if scale else 0
        log_length = np.log1p(scale * len(ngrams.unigram) ** power)
        return {"document_fallback": np.array([[weight, log_length]], np.float32)}

    def _pack(
        self, examples: Sequence[Example], limits: BatchLimits
    ) -> list[tuple[Batch, list[Placement]]]:
        words = [{k: v for k, v in each.items() if k not in TOKEN_ARRAYS} for each in examples]
        packed = pack_documents(words, limits)
        if any("tokens" in each for each in examples):
            length, share = self.config.examples.max_tokens, self.config.encoder.backend == "packed"
            for batch, places in packed:
                batch |= pack_tokens(examples, places, limits.devices, length, share)
        return packed


def _has_queries(documents: Iterable[Document]) -> bool:
    return any(document.query for document in islice(documents, _SEARCHED_FOR_QUERIES))


def _targets(ngrams: Ngrams, reference: Sequence[str]) -> Example:
    unigrams, bigrams, length = ngrams.counts_in(reference)
    return {
        "unigram_count": np.minimum(unigrams, 255).astype(np.uint8),
        "bigram_count": np.minimum(bigrams, 255).astype(np.uint8),
        "document_length": np.array([length], np.float32),
    }


def _without_sections(document: Document) -> Document:
    return replace(document, sentences=tuple(s._replace(section=None) for s in document.sentences))
