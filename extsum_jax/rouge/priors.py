"""What the training corpus says about an n-gram, whichever document it turns up in."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from extsum_jax.document import Document
from extsum_jax.rouge.ngrams import Ngrams, find_keys

ORDERS = ("unigram", "bigram")
# An n-gram in fewer documents than this is unknown.
_FEWEST_DOCUMENTS = 3
_MERGE_EVERY = 2000
_COLUMNS = 5  # see `_observe`; tables of format 1 lack the last


def count_priors(documents: Iterable[Document], kept: Sequence[int]) -> dict[str, np.ndarray]:
    """Tables of the `kept` commonest unigrams and bigrams. A repeated text counts once."""
    counted: dict[int, int] = {}  # by text, since several queries may share one
    parts: list[list[tuple[np.ndarray, np.ndarray]]] = [
        [(np.zeros(0, np.uint32), np.zeros((0, _COLUMNS), np.float32))] for _ in ORDERS
    ]
    for document in documents:
        text = _fingerprint(replace(document, query=None))
        if not document.references or text in counted:
            continue
        counted[text] = _fingerprint(document)
        ngrams = Ngrams(document)
        for part, keys, own in zip(parts, ngrams.keys, _observe(document, ngrams), strict=True):
            part.append((keys, own))
            if len(part) > _MERGE_EVERY:
                part[:] = [_merge(part)]

    tables = {"counted": np.array(sorted(counted.values()), np.uint32)}
    for order, part, size in zip(ORDERS, parts, kept, strict=True):
        keys, sums = _merge(part)
        floor = max(_FEWEST_DOCUMENTS, count_to_beat(sums[:, 0], size) + 1)
        keys, sums = keys[sums[:, 0] >= floor], sums[sums[:, 0] >= floor]
        tables[f"{order}_keys"] = keys
        tables[f"{order}_documents"] = sums[:, 0].astype(np.uint16)
        tables[f"{order}_means"] = (sums[:, 1:] / sums[:, :1]).astype(np.float16)
        tables[f"{order}_floor"] = np.array([floor], np.int32)
    return tables


def look_up(
    tables: dict[str, np.ndarray], ngrams: Ngrams, training_on: Document | None = None
) -> list[np.ndarray]:
    """The sums of `_observe` over the corpus, 0 if unknown: [n-grams, columns] for each order.

    A document that is being trained on has its own counts taken out, if they were ever put in:
    else its priors would give its reference away.
    """
    own: list[np.ndarray] = [np.zeros(_COLUMNS, np.float32)] * len(ORDERS)
    if training_on is not None and _fingerprint(training_on) in tables["counted"]:
        own = _observe(training_on, ngrams)
    priors = []
    for order, keys, excluded in zip(ORDERS, ngrams.keys, own, strict=True):
        row, found = find_keys(tables[f"{order}_keys"], keys)
        sums = np.zeros((len(keys), 1 + tables[f"{order}_means"].shape[1]), np.float32)
        known = tables[f"{order}_documents"].take(row[found])[:, None].astype(np.float32)
        sums[found] = np.hstack([known, tables[f"{order}_means"].take(row[found], 0) * known])
        sums = np.maximum(sums - excluded[..., : sums.shape[1]], 0)
        priors.append(sums * (sums[:, :1] >= tables[f"{order}_floor"]))
    return priors


def rarity_of(tables: dict[str, np.ndarray], sums: np.ndarray) -> np.ndarray:
    """From 0, in every document, to 1, in none: [n-grams, columns] from `look_up` -> [n-grams]."""
    corpus = len(tables["counted"])
    return np.log((corpus + 1) / (sums[:, 0] + 1)) / np.log(corpus + 2)


def _observe(document: Document, ngrams: Ngrams) -> list[np.ndarray]:
    """One document's part of the sums, as [n-grams, columns] for each order.

    The columns: 1; whether a reference holds the n-gram; how much more than the document's other
    sentences the n-gram's own recur there (which marks cue words); its log count; and the
    reference's log length, which marks the kind of document.
    """
    counts = [ngrams.counts_in(reference) for reference in document.references]
    unigrams, bigrams, lengths = zip(*counts, strict=True)
    held = [np.mean(np.array(each) > 0, axis=0) for each in (unigrams, bigrams)]
    overlap = ngrams.sentence_means(held[1][ngrams.bigram])[ngrams.sentence]
    overlap /= overlap.sum() / max(len(overlap), 1) + 0.02
    log_length = np.log1p(lengths).mean()
    observed = []
    for (ids, size), hit in zip(ngrams.occurrences, held, strict=True):
        count = np.maximum(np.bincount(ids, minlength=size), 1)
        columns = [np.ones(size), hit, np.bincount(ids, overlap, size) / count, np.log(count)]
        columns.append(np.full(size, log_length))
        observed.append(np.stack(columns, axis=1, dtype=np.float32))
    return observed


def _merge(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    keys, row = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    values = np.concatenate([values for _, values in parts])
    sums = [np.bincount(row, column, len(keys)) for column in values.T]
    return keys, np.stack(sums, axis=1, dtype=np.float32)


def count_to_beat(counts: np.ndarray, size: int) -> int:
    """At most `size` of the counts are above this."""
    return int(np.sort(counts)[-size - 1]) if len(counts) > size else 0


def _fingerprint(document: Document) -> int:
    text = "\n".join([*document.texts, *filter(None, [document.query])]).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=4).digest())
