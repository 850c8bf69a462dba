"""A document as the coverage head reads it: words that link n-grams to sentences.

Nothing here depends on case or on how punctuation is spaced, so a model trained on tokenized,
lower-cased corpora reads ordinary text the same way. Every feature is of the order of 1.
"""

import re
from itertools import pairwise

import numpy as np

from extsum_jax.batching.layout import Example
from extsum_jax.document import Document
from extsum_jax.rouge.ngrams import START, Ngrams

_SECTION_KINDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        "intro|background|motivation|overview",
        "related|previous|prior work",
        "method|material|approach|model|setup",
        "result|experiment|evaluation|finding",
        "discussion",
        "conclu|summary|abstract",
    )
]
_MARKS = (",", "([", ":;", "?？", "%", '"“”`', "=<>+@\\_^")
_MARK_KINDS = np.full(1 << 16, -1, np.int8)  # by code point
for _kind, _marks in enumerate(_MARKS):
    _MARK_KINDS[list(map(ord, _marks))] = _kind
# Longer documents than any trained on must not push a feature where the network has never been.
_LONGEST_WORDS, _LONGEST_SENTENCES = 20_000, 1000


def document_features(
    document: Document, ngrams: Ngrams, priors: list[np.ndarray], corpus: int
) -> Example:
    """`priors` comes from `priors.look_up`; `corpus` is how many documents it counted."""
    rarity = [np.log((corpus + 1) / (sums[:, 0] + 1)) / np.log(corpus + 2) for sums in priors]
    counts = [np.bincount(ids, minlength=size) for ids, size in ngrams.occurrences]
    unigrams, bigrams = (
        _ngram_columns(ngrams, ids, *rest)
        for (ids, _), *rest in zip(ngrams.occurrences, counts, priors, rarity, strict=True)
    )
    numeric = np.array([stem[:1].isdigit() for stem in ngrams.stems])
    unigrams += [numeric, np.minimum([len(stem) for stem in ngrams.stems], 12) / 6 - 1]
    shares = counts[1] / np.maximum(counts[0][ngrams.pairs.T], counts[1])
    bigrams += [ngrams.pairs[:, 0] == START, *shares]
    sentences = [
        *_position_columns(ngrams),
        *_similarity_columns(ngrams, rarity[0]),
        *_repetition_columns(ngrams),
        4 * ngrams.sentence_means(numeric[ngrams.unigram]),
        *_punctuation_columns(document),
        *_section_columns(document),
    ]
    return {
        "word_unigram": ngrams.unigram,
        "word_bigram": ngrams.bigram,
        "word_sentence": ngrams.sentence,
        "unigram_features": np.stack(unigrams, axis=1, dtype=np.float16),
        "bigram_features": np.stack(bigrams, axis=1, dtype=np.float16),
        "bigram_pair": ngrams.pairs,
        "sentence_features": np.stack(sentences, axis=1, dtype=np.float16),
    }


def _ngram_columns(
    ngrams: Ngrams, ids: np.ndarray, count: np.ndarray, prior: np.ndarray, rarity: np.ndarray
) -> list[np.ndarray]:
    words = max(len(ids), 1)
    first, last = np.full(len(count), words - 1), np.zeros(len(count), int)
    np.minimum.at(first, ids, np.arange(len(ids)))
    np.maximum.at(last, ids, np.arange(len(ids)))
    log_count = np.log(np.maximum(count * min(1, _LONGEST_WORDS / words), 1))
    weight = np.log1p(count) * rarity
    documents, held, echo, usual_log_count = prior.T
    edge = words // 8 + 1
    return [
        log_count,
        count == 1,
        np.log1p(count * 1000 / (words + 100)) - 1,
        2 * first / words - 1,
        2 * last / words - 1,
        np.log1p(np.minimum(first, _LONGEST_WORDS) / 25) / 2 - 1.5,
        np.log1p(np.minimum(words - last, _LONGEST_WORDS) / 25) / 2 - 1.5,
        np.log1p(np.minimum(np.bincount(ids[:edge], minlength=len(count)), 100)),
        np.log1p(np.minimum(np.bincount(ids[-edge:], minlength=len(count)), 100)),
        3 * weight / (weight.max(initial=0) + 1e-6) - 1,
        3 * rarity - 2,
        documents == 0,
        np.log((held + 0.3) / (np.maximum(documents - held, 0) + 4)) + 2.5,
        3 * np.log((echo + 8) / (documents + 8)),
        2 * usual_log_count / (documents + 2),
    ]


def _position_columns(ngrams: Ngrams) -> list[np.ndarray]:
    lengths = ngrams.lengths
    index, words = np.arange(len(lengths)), max(lengths.sum(), 1)
    return [
        np.log1p(np.minimum(lengths, 200)) - 3,
        np.minimum(lengths, 100) / 25 - 1,
        2 * (np.cumsum(lengths) - lengths / 2) / words - 1,
        np.log1p(np.minimum(index, _LONGEST_SENTENCES)) / 1.5 - 2,
        np.log1p(np.minimum(index[::-1], _LONGEST_SENTENCES)) / 1.5 - 2,
        index == 0,
        index[::-1] == 0,
        np.full(len(index), np.log(np.clip(words, 20, _LONGEST_WORDS)) / 1.5 - 5),
    ]


def _similarity_columns(ngrams: Ngrams, rarity: np.ndarray) -> list[np.ndarray]:
    """Each sentence's tf-idf cosine with the whole document, its opening and its close."""
    ids, edge = ngrams.unigram, len(ngrams.unigram) // 8 + 1
    norms = np.sqrt(ngrams.sentence_means(rarity[ids] ** 2) / np.maximum(ngrams.lengths, 1))
    columns = []
    for part in (ids, ids[:edge], ids[-edge:]):
        centre = np.bincount(part, minlength=len(rarity)) ** 0.75 * rarity
        centre /= np.linalg.norm(centre) + 1e-6
        cosine = ngrams.sentence_means((centre * rarity)[ids]) / (norms + 1e-6)
        columns += [
            5 * cosine - 1,
            np.clip((cosine - cosine.mean()) / (cosine.std() + 0.01), -4, 4),
        ]
    return columns


def _repetition_columns(ngrams: Ngrams) -> list[np.ndarray]:
    """The share of each sentence's 1- to 4-grams seen earlier, and of those seen again later."""
    columns, ids = [], ngrams.unigram.astype(np.int64)
    for _ in range(4):
        order = np.argsort(ids, kind="stable")
        repeats = ids[order][1:] == ids[order][:-1]
        for neighbours in (order[1:], order[:-1]):
            columns.append(
                3 * ngrams.sentence_means(np.bincount(neighbours, repeats, len(ids))) - 1
            )
        ids[order] = np.cumsum(np.append(False, ~repeats))[: len(ids)]
        ids = np.roll(ids, 1) * len(ngrams.stems) + ngrams.unigram
    return columns


def _punctuation_columns(document: Document) -> list[np.ndarray]:
    texts = document.texts
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    owner = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    kinds = _MARK_KINDS.take(characters, mode="clip")
    marked = (owner[kinds == kind] for kind in range(len(_MARKS)))
    return [np.log1p(np.minimum(np.bincount(o, minlength=len(texts)), 20)) for o in marked]


def _section_columns(document: Document) -> list[np.ndarray]:
    names = [sentence.section or "" for sentence in document.sentences]
    kinds = {name: [bool(kind.search(name)) for kind in _SECTION_KINDS] for name in set(names)}
    changes = [before != after for before, after in pairwise(names)]
    opens, closes = np.array([False, *changes]), np.array([*changes, False])
    return [*np.array([kinds[name] for name in names]).T, opens, closes]
