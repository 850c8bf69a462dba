"""What each word means, from a pretrained encoder's embedding table. No encoder is run."""

import json

import numpy as np

from extsum_jax.document import Document
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.errors import InputError
from extsum_jax.rouge.ngrams import Ngrams, find_keys
from extsum_jax.system.storage import Tensors

_WIDTH = 128
_SCALE = 254  # for 8-bit storage; hardly any part of a unit vector this wide reaches a half
HEAD_WIDTH = 32  # the head reads the strongest directions, and similarity uses all


def word_vector_tables(encoder: str) -> Tensors:
    """A unit vector for each stem of the encoder's whole words, strongest direction first."""
    pretrained = Pretrained(encoder, layers=1)
    pieces = json.loads(pretrained.vocabulary().json)["model"]
    if pieces.get("continuing_subword_prefix") != "##":
        raise InputError(f"examples.word_vectors must name a WordPiece encoder, unlike {encoder}")
    rows = {word: row for word, row in pieces["vocab"].items() if word.isalpha() and word.isascii()}
    ngrams = Ngrams(Document.from_sentences("", list(rows)))
    keys, stem = np.unique(ngrams.keys[0][ngrams.unigram], return_inverse=True)
    embeddings = pretrained.params()["embeddings"]["word_embeddings"]["embedding"]
    sums = np.zeros((len(keys), embeddings.shape[1]))
    np.add.at(sums, stem, unit(embeddings[list(rows.values())]))
    centred = unit(sums) - unit(sums).mean(0)
    directions = np.linalg.svd(centred, full_matrices=False)[2][:_WIDTH]
    vectors = np.zeros((len(keys), _WIDTH))
    vectors[:, : len(directions)] = unit(centred @ directions.T)
    stored = np.clip(np.round(vectors * _SCALE), -127, 127).astype(np.int8)
    return {"vector_keys": keys, "vectors": stored}


def word_vectors(tables: Tensors, ngrams: Ngrams, width: int = _WIDTH) -> np.ndarray:
    """Zeros for a word that has none: [unigrams, width]."""
    vectors = np.zeros((len(ngrams.stems), width), np.float32)
    if "vectors" in tables:
        row, found = find_keys(tables["vector_keys"], ngrams.keys[0])
        vectors[found] = tables["vectors"][row[found], :width] / np.float32(_SCALE)
    return vectors


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
