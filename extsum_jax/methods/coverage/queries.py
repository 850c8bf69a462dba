"""How the words, sentences and passages of a document match its query."""

from collections.abc import Sequence

import numpy as np

from extsum_jax.document import Document
from extsum_jax.methods.coverage.word_vectors import unit, word_vectors
from extsum_jax.readers.conversations.tags import with_speakers
from extsum_jax.readers.limits import check_query
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.rouge.priors import look_up, rarity_of
from extsum_jax.selection.content_words import content_words
from extsum_jax.system.storage import Tensors

QUERIES = "queries"  # among a model's tables, it says that the model learned to answer them
# Cosines from the first to the second rise from no match to the best that another word can be.
_COSINES, _BEST_SYNONYM = (0.3, 0.65), 0.6
_SAME_ROOT_LETTERS = 5  # stands in for a stemmer in other languages
# Words before and after a sentence. A topic is often named once, and then talked about.
_PASSAGES = {"near": (40, 40), "around": (200, 200), "before": (300, 0), "wide": (900, 600)}
# A commoner word than the first, such as "outcome", may ask for something that is never so named.
_TOPIC_RARITIES = (0.2, 0.4)
_BENEFIT_OF_DOUBT, _LEAST_FOUND = 0.04, 0.25
_MOST_TOPIC = 0.5  # two or three rare words; a long list of topics needs no more than they do
_ABSENT_WORD = 0.4  # of its weight still counts against every sentence
# Stems that ask, and name no topic.
_REQUESTS = (
    *("summar", "summari", "overview", "recap", "gist", "takeaway", "tldr", "highlight"),
    *("mani", "much", "say", "said", "tell", "explain", "describ", "discuss", "think", "talk"),
)


class QueryMatch:
    def __init__(self, tables: Tensors, document: Document, ngrams: Ngrams) -> None:
        self._tables, self._document, self._ngrams = tables, document, ngrams
        check_query(f"document {document.id}", document.query or "")
        self.query = self._read([document.query or ""])
        self.weights = rarity_of(tables, look_up(tables, self.query)[0])  # [query's unigrams]
        self.weights[0] = 0
        self._query_vectors = word_vectors(tables, self.query)
        self.meaning = unit(self.weights @ self._query_vectors)  # [width]
        vectors = word_vectors(tables, ngrams)
        self.cosines = vectors @ self.meaning  # [unigrams]
        self.matches = self._match(ngrams, vectors)  # [unigrams, query's unigrams]
        self._headings = self._label_matches([each.section for each in document.sentences])
        speakers = [each.speaker for each in with_speakers(document).sentences]
        self.speakers = self._label_matches(speakers)  # [sentences, query's unigrams]

    def bears_on_document(self) -> bool:
        """Whether enough of the words that name the query's topic are found, or words like them."""
        if not len(self.query.unigram):  # it is in a script that the document does not use
            return False
        title = self._label_matches([self._document.title])
        places = self.matches, self._headings, self.speakers, title
        found = np.max([each.max(0) for each in places], axis=0)
        topic = np.clip(self.weights, *_TOPIC_RARITIES) - _TOPIC_RARITIES[0]
        topic *= ~np.isin(self.query.stems, _REQUESTS)
        wanted = min(topic.sum(), _MOST_TOPIC) + _BENEFIT_OF_DOUBT
        return bool(topic @ found + _BENEFIT_OF_DOUBT >= _LEAST_FOUND * wanted)

    def sentence_scores(self) -> dict[str, np.ndarray]:
        """BM25 of each sentence and of passages round it, and the query's share: [sentences]."""
        ngrams = self._ngrams
        lengths, ends = ngrams.lengths, np.cumsum(ngrams.lengths)
        windows = {
            name: (
                np.searchsorted(ends, ends - lengths - before, "right").clip(max=len(ends) - 1),
                np.searchsorted(ends - lengths, ends + after),
            )
            for name, (before, after) in _PASSAGES.items()
        }
        saturation = 0.6 + 0.6 * lengths / max(lengths.mean(), 1)
        scores = {name: np.zeros(len(lengths)) for name in ("sentence", *windows)}
        shares = {name: np.zeros(len(lengths)) for name in ("share", "exact_share")}
        found = np.maximum(self.matches.max(0), self._headings.max(0))
        for word in np.flatnonzero(self.weights * found).tolist():
            match, (uses, weight) = self.matches[ngrams.unigram, word], self._uses(word)
            scores["sentence"] += weight * uses / (uses + saturation)
            running = np.append(0, np.cumsum(uses))
            for name, (start, stop) in windows.items():
                inside = np.maximum(running[stop] - running[start], 0)
                scores[name] += weight * inside / (inside + 1 + sum(_PASSAGES[name]) / 400)
            part = self.weights[word] / self.weights.sum()
            shares["share"] += part * np.minimum(uses, 1)
            shares["exact_share"] += part * (
                np.bincount(ngrams.sentence, match == 1, len(ends)) > 0
            )
        return {name: of_largest(values) for name, values in scores.items()} | shares

    def directness(self) -> np.ndarray:
        """Near 1 for a sentence that holds all that the query names, else near 0: [sentences]."""
        named = set(content_words(self._document.query or "")) - set(_REQUESTS)
        held, total = np.zeros(len(self._ngrams.lengths)), 1e-9
        for word in np.flatnonzero([stem in named for stem in self.query.stems]).tolist():
            uses, weight = self._uses(word, self.speakers[:, word])
            held += weight * np.minimum(uses, 1)
            total += weight * max(min(uses.max(), 1), _ABSENT_WORD)
        return (held / total) ** 2

    def _uses(self, word: int, spoken: np.ndarray | int = 0) -> tuple[np.ndarray, float]:
        """How often each sentence has a word of the query, and its worth: [sentences], []."""
        ngrams, size = self._ngrams, len(self._ngrams.lengths)
        uses = np.bincount(ngrams.sentence, self.matches[ngrams.unigram, word], size)
        uses = uses + self._headings[:, word] / 2 + spoken
        return uses, self.weights[word] * np.log((size + 1) / (np.minimum(uses, 1).sum() + 0.5))

    def _label_matches(self, labels: Sequence[str | None]) -> np.ndarray:
        """How each of some headings or names matches: [labels, query's unigrams]."""
        if not any(labels):
            return np.zeros((len(labels), len(self.weights)), np.float16)
        distinct = {label: index for index, label in enumerate(dict.fromkeys(labels))}
        ngrams = self._read([label or "" for label in distinct])
        matches = self._match(ngrams, word_vectors(self._tables, ngrams))
        best = np.zeros((len(distinct), len(self.weights)), np.float16)
        np.maximum.at(best, ngrams.sentence, matches[ngrams.unigram])
        return best[[distinct[label] for label in labels]]

    def _read(self, texts: Sequence[str]) -> Ngrams:
        return Ngrams(Document.from_sentences("", texts), self._ngrams.tokenizer)

    def _match(self, ngrams: Ngrams, vectors: np.ndarray) -> np.ndarray:
        """From 0 to 1, which is the same stem: [unigrams, query's unigrams]."""
        low, high = _COSINES
        cosines = vectors @ self._query_vectors.T
        matches = _BEST_SYNONYM * np.clip((cosines - low) / (high - low), 0, 1) ** 2
        roots: dict[str, list[int]] = {}
        for word, stem in enumerate(self.query.stems[1:], 1):
            roots.setdefault(stem[:_SAME_ROOT_LETTERS], []).append(word)
        for row, stem in enumerate(ngrams.stems):
            for word in roots.get(stem[:_SAME_ROOT_LETTERS], ()):
                is_same = stem == self.query.stems[word]
                matches[row, word] = 1 if is_same else max(matches[row, word], _BEST_SYNONYM / 2)
        return matches


def of_largest(values: np.ndarray) -> np.ndarray:
    return values / (values.max(initial=0) + 1e-6)
