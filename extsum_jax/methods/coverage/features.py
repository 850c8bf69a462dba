"""A document as the coverage head reads it: words that link n-grams to sentences.

Nothing here depends on case or on how punctuation is spaced, so a model trained on tokenized,
lower-cased corpora reads ordinary text the same way. Every feature is of the order of 1.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from ml_collections import ConfigDict

from extsum_jax.batching.batches import Example
from extsum_jax.document import Document
from extsum_jax.methods.coverage.queries import QUERIES, QueryMatch
from extsum_jax.methods.coverage.query_features import query_columns
from extsum_jax.methods.coverage.word_vectors import HEAD_WIDTH, word_vectors
from extsum_jax.rouge.ngrams import START, Ngrams, shifted
from extsum_jax.rouge.priors import rarity_of
from extsum_jax.system.storage import Tensors

_SECTION_KINDS = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "introduction": "intro|background|motivation|overview",
        "related_work": "related|previous|prior work",
        "methods": "method|material|approach|model|setup",
        "results": "result|experiment|evaluation|finding",
        "discussion": "discussion",
        "conclusion": "conclu|summary|abstract",
    }.items()
}
_MARKS = {
    "commas": ",",
    "brackets": "([",
    "colons": ":;",
    "question_marks": "?？",
    "percent_signs": "%",
    "quotation_marks": '"“”`',
    "formula_signs": "=<>+@\\_^",
}
_MARK_KINDS = np.full(1 << 16, -1, np.int8)  # by code point
for _kind, _marks in enumerate(_MARKS.values()):
    _MARK_KINDS[list(map(ord, _marks))] = _kind
TYPICAL_LOG_LENGTH = 5.0  # of a summary
# Each has a value, or a row of them, per n-gram or sentence.
# Saved weights depend on the columns' order.
Columns = dict[str, np.ndarray]
# Longer documents than any trained on must not push a feature where the network has never been.
_LONGEST_WORDS, _LONGEST_SENTENCES = 20_000, 1000


def document_features(
    document: Document,
    ngrams: Ngrams,
    priors: list[np.ndarray],
    tables: Tensors,
    settings: ConfigDict,
    match: QueryMatch | None,
) -> Example:
    """`priors` comes from `priors.look_up`, and `settings` is `config.examples`."""
    rarity = [rarity_of(tables, sums) for sums in priors]
    counts = [np.bincount(ids, minlength=size) for ids, size in ngrams.occurrences]
    unigrams, bigrams = (
        _ngram_columns(ngrams, ids, *rest)
        for (ids, _), *rest in zip(ngrams.occurrences, counts, priors, rarity, strict=True)
    )
    numeric = np.array([stem[:1].isdigit() for stem in ngrams.stems])
    unigrams["is_number"] = numeric
    unigrams["letters"] = np.minimum([len(stem) for stem in ngrams.stems], 12) / 6 - 1
    bigrams["opens_sentence"] = ngrams.pairs[:, 0] == START
    shares = counts[1] / np.maximum(counts[0][ngrams.pairs.T], counts[1])
    bigrams["share_of_left_word"], bigrams["share_of_right_word"] = shares
    sentences = {
        **_position_columns(ngrams),
        **_similarity_columns(ngrams, rarity[0]),
        **_repetition_columns(ngrams),
        "share_of_numbers": 4 * ngrams.sentence_means(numeric[ngrams.unigram]),
        **_punctuation_columns(document),
        **_section_columns(document),
    }
    extras: list[Sequence[Columns]] = []
    if settings.context:
        extras.append(_context_columns(document, ngrams, priors, rarity[0]))
    if settings.word_vectors:
        extras.append([{"meaning": 4 * word_vectors(tables, ngrams, HEAD_WIDTH)}, {}, {}])
    if QUERIES in tables:
        extras.append(query_columns(document, ngrams, match, rarity[0]))
    for extra in extras:
        for columns, more in zip((unigrams, bigrams, sentences), extra, strict=True):
            columns |= more
    return {
        "word_unigram": ngrams.unigram,
        "word_bigram": ngrams.bigram,
        "word_sentence": ngrams.sentence,
        "unigram_features": _matrix(unigrams),
        "bigram_features": _matrix(bigrams),
        "bigram_pair": ngrams.pairs,
        "sentence_features": _matrix(sentences),
    }


def _ngram_columns(
    ngrams: Ngrams, ids: np.ndarray, count: np.ndarray, prior: np.ndarray, rarity: np.ndarray
) -> Columns:
    words = max(len(ids), 1)
    first, last = np.full(len(count), words - 1), np.zeros(len(count), int)
    np.minimum.at(first, ids, np.arange(len(ids)))
    np.maximum.at(last, ids, np.arange(len(ids)))
    log_count = np.log(np.maximum(count * min(1, _LONGEST_WORDS / words), 1))
    weight = np.log1p(count) * rarity
    documents, held, overlap, usual_log_count = prior.T[:4]
    edge = words // 8 + 1
    at_start, at_end = (
        np.bincount(part, minlength=len(count)) for part in (ids[:edge], ids[-edge:])
    )
    return {
        "log_count": log_count,
        "occurs_once": count == 1,
        "log_rate": np.log1p(count * 1000 / (words + 100)) - 1,
        "first_position": 2 * first / words - 1,
        "last_position": 2 * last / words - 1,
        "log_words_before": np.log1p(np.minimum(first, _LONGEST_WORDS) / 25) / 2 - 1.5,
        "log_words_after": np.log1p(np.minimum(words - last, _LONGEST_WORDS) / 25) / 2 - 1.5,
        "log_count_in_opening": np.log1p(np.minimum(at_start, 100)),
        "log_count_in_close": np.log1p(np.minimum(at_end, 100)),
        "tf_idf": 3 * weight / (weight.max(initial=0) + 1e-6) - 1,
        "idf": 3 * rarity - 2,
        "is_unknown": documents == 0,
        "prior_log_odds": np.log((held + 0.3) / (np.maximum(documents - held, 0) + 4)) + 2.5,
        "prior_cue_strength": 3 * np.log((overlap + 8) / (documents + 8)),
        "prior_log_count": 2 * usual_log_count / (documents + 2),
    }


def _position_columns(ngrams: Ngrams) -> Columns:
    lengths = ngrams.lengths
    index, words = np.arange(len(lengths)), max(lengths.sum(), 1)
    return {
        "log_words": np.log1p(np.minimum(lengths, 200)) - 3,
        "words": np.minimum(lengths, 100) / 25 - 1,
        "position": 2 * (np.cumsum(lengths) - lengths / 2) / words - 1,
        "log_sentences_before": np.log1p(np.minimum(index, _LONGEST_SENTENCES)) / 1.5 - 2,
        "log_sentences_after": np.log1p(np.minimum(index[::-1], _LONGEST_SENTENCES)) / 1.5 - 2,
        "is_first": index == 0,
        "is_last": index[::-1] == 0,
        "log_document_words": np.full(
            len(index), np.log(min(max(words, 20), _LONGEST_WORDS)) / 1.5 - 5
        ),
    }


def _similarity_columns(ngrams: Ngrams, rarity: np.ndarray) -> Columns:
    """Each sentence's tf-idf cosine with the whole document, its opening and its close."""
    ids, edge = ngrams.unigram, len(ngrams.unigram) // 8 + 1
    norms = np.sqrt(ngrams.sentence_means(rarity[ids] ** 2) / np.maximum(ngrams.lengths, 1))
    columns = {}
    for name, part in (("whole", ids), ("opening", ids[:edge]), ("close", ids[-edge:])):
        centre = np.bincount(part, minlength=len(rarity)) ** 0.75 * rarity
        centre /= np.linalg.norm(centre) + 1e-6
        cosine = ngrams.sentence_means((centre * rarity)[ids]) / (norms + 1e-6)
        columns[f"cosine_with_{name}"] = 5 * cosine - 1
        centred = cosine - cosine.sum() / len(cosine)
        standard = centred / (np.sqrt((centred**2).sum() / len(cosine)) + 0.01)
        columns[f"standard_cosine_with_{name}"] = np.maximum(np.minimum(standard, 4), -4)
    return columns


def _repetition_columns(ngrams: Ngrams) -> Columns:
    """The share of each sentence's 1- to 4-grams seen earlier, and of those seen again later."""
    columns, ids = {}, ngrams.unigram.astype(np.int64)
    for size in range(1, 5):
        order = ids.argsort()
        is_new = ids[order] != shifted(ids[order], -1)
        starts = is_new.nonzero()[0]
        for side, outermost in (("earlier", np.minimum), ("later", np.maximum)):
            is_seen = np.ones(len(ids))
            is_seen[outermost.reduceat(order, starts)] = 0
            columns[f"{size}_grams_seen_{side}"] = 3 * ngrams.sentence_means(is_seen) - 1
        ids[order] = is_new.cumsum()
        ids = shifted(ids, ids[-1:]) * len(ngrams.stems) + ngrams.unigram
    return columns


def _punctuation_columns(document: Document) -> Columns:
    texts = document.texts
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    kinds = _MARK_KINDS.take(characters, mode="clip")
    places = (kinds >= 0).nonzero()[0]
    owner = np.cumsum(list(map(len, texts))).searchsorted(places, "right")
    counts = np.bincount(owner * len(_MARKS) + kinds[places], minlength=len(texts) * len(_MARKS))
    return {"marks": np.log1p(np.minimum(counts, 20)).reshape(-1, len(_MARKS))}


def _section_columns(document: Document) -> Columns:
    names = [sentence.section or "" for sentence in document.sentences]
    kinds = {name: [bool(k.search(name)) for k in _SECTION_KINDS.values()] for name in set(names)}
    changes = [before != after for before, after in pairwise(names)]
    return {
        "in_kind_of_section": np.array([kinds[name] for name in names]),
        "opens_section": np.array([False, *changes]),
        "closes_section": np.array([*changes, False]),
    }


def _context_columns(
    document: Document, ngrams: Ngrams, priors: list[np.ndarray], rarity: np.ndarray
) -> tuple[Columns, Columns, Columns]:
    """The title, and how long the summaries of documents with these words are."""
    in_title = [counts > 0 for counts in ngrams.counts_in([document.title or ""])[:2]]
    lengths = [(sums[:, 4] - TYPICAL_LOG_LENGTH * sums[:, 0]) / (sums[:, 0] + 2) for sums in priors]
    unigrams, bigrams = (
        {"in_title": 2 * held, "prior_summary_length": length}
        for held, length in zip(in_title, lengths, strict=True)
    )
    size, title_weight = len(ngrams.lengths), in_title[0] * rarity
    overlap = ngrams.sentence_means(title_weight[ngrams.unigram]) * ngrams.lengths
    sentences = {
        "has_title": np.full(size, bool(document.title)),
        "share_of_title": 2 * np.minimum(overlap / (title_weight.sum() + 0.5), 1.5),
        "prior_summary_length": 3 * ngrams.sentence_means(lengths[1][ngrams.bigram]),
        "document_summary_length": np.full(size, 4 * lengths[0].mean()),
    }
    return unigrams, bigrams, sentences


def _matrix(columns: Columns) -> np.ndarray:
    """[items, columns]"""
    blocks = [values if values.ndim == 2 else values[:, None] for values in columns.values()]
    return np.concatenate(blocks, axis=1, dtype=np.float16)
