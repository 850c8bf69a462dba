"""Whether a document is of a kind that the model was trained on, judged by its commonest words.

How long a summary is depends on the kind of document, so a learned length is only worth trusting
on familiar kinds.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from extsum_jax.document import Document
from extsum_jax.rouge.ngrams import Ngrams, find_keys

_SAMPLE = 1024  # documents
_TABLES = ("profile_words", "profiles", "distance_regression")
_WORDS, _NEIGHBOURS = 160, 8
# In multiples of the distance that is usual at the document's length.
_FAMILIAR, _FOREIGN = 1.4, 1.8


def word_profiles(documents: Iterable[Document]) -> dict[str, np.ndarray]:
    """How often each document uses the commonest words, and how far from the rest it lies."""
    texts = [_word_keys(Ngrams(document)) for document in islice(documents, _SAMPLE)]
    keys, spread = np.unique(np.concatenate(list(map(np.unique, texts))), return_counts=True)
    keys = np.sort(keys[np.argsort(-spread, kind="stable")[:_WORDS]])
    distinct = {_profile(keys, text).tobytes(): text for text in texts}.values()
    profiles = np.array([_profile(keys, text) for text in distinct])
    usual = np.array([0.0, 0.0])  # too small a sample finds every document familiar
    if len(profiles) > 2 * _NEIGHBOURS:
        distances = [_distance(np.delete(profiles, i, 0), own) for i, own in enumerate(profiles)]
        lengths = [[np.log1p(len(text)), 1] for text in distinct]
        usual = np.linalg.lstsq(np.array(lengths), np.log(distances))[0]
    return dict(zip(_TABLES, (keys, profiles.astype(np.float16), usual), strict=True))


def without_profiles(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A profile identifies its document."""
    return {name: tables[name] for name in tables if name not in _TABLES}


def unfamiliarity(tables: dict[str, np.ndarray], ngrams: Ngrams) -> float:
    """From 0, like the sampled documents, to 1. Without a sample, every document is familiar."""
    if "profiles" not in tables:
        return 0
    profiles = tables["profiles"].astype(np.float32)
    distance = _distance(profiles, _profile(tables["profile_words"], _word_keys(ngrams)))
    usual = np.exp(tables["distance_regression"] @ [np.log1p(len(ngrams.unigram)), 1])
    return float(np.interp(distance / usual, [_FAMILIAR, _FOREIGN], [0, 1]))


def _word_keys(ngrams: Ngrams) -> np.ndarray:
    return ngrams.keys[0][ngrams.unigram]


def _profile(keys: np.ndarray, text: np.ndarray) -> np.ndarray:
    """The root of each word's share, which makes a unit vector: [keys], [words] -> [keys]."""
    row, found = find_keys(keys, text)
    counts = np.bincount(row[found], minlength=len(keys))
    return np.sqrt(counts / max(counts.sum(), 1), dtype=np.float32)


def _distance(profiles: np.ndarray, profile: np.ndarray) -> float:
    """The cosine distance to the mean of the nearest profiles."""
    centre = profiles[np.argsort(-(profiles @ profile))[:_NEIGHBOURS]].mean(0)
    return max(1 - centre @ profile / (np.linalg.norm(centre) + 1e-9), 1e-4)
