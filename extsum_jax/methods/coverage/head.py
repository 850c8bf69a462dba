"""Forecasts the reference: how often it holds each n-gram of the document, and its length.

Words link n-grams to sentences. Each round pools words into their sentences, lets sentences see
their neighbours and the whole document, and pools the words, now in context, into their n-grams.
Every step is linear in the document's length.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.dropout import dropout, token_seeds
from extsum_jax.methods.coverage.features import TYPICAL_LOG_LENGTH

# Some papers look unfamiliar too, so a fallback may change a length by half at most.
_FARTHEST_MOVE = 0.4
_DISTANCES = (1, 3, 9)  # in sentences
_small = nn.initializers.variance_scaling(0.1, "fan_in", "uniform")
_plain = nn.initializers.variance_scaling(1.0, "fan_in", "uniform")
_rare = nn.initializers.constant(-2.0)
# Accelerators round float32 factors unless told not to, and the picks would then differ.
_Dense = partial(nn.Dense, precision="highest")


@partial(jax.export.register_namedtuple_serialization, serialized_name="CoverageOutputs")
class CoverageOutputs(NamedTuple):
    # Level k is the logit that the reference holds the n-gram k + 1 times, given that it does k.
    unigrams: jax.Array  # [rows, unigrams, levels]
    bigrams: jax.Array  # [rows, bigrams, levels]
    sentences: jax.Array  # [rows, sentences], the logit of being in a good extract
    log_length: jax.Array  # [rows, documents]


class CoverageHead(nn.Module):
    """Reads one row of `rows.pack_documents`, so nothing here has the axis of rows."""

    width: int  # of words and n-grams
    sentence_width: int
    rounds: int
    dropout: float
    unigram_levels: int
    bigram_levels: int

    @nn.compact
    def __call__(
        self, row: Mapping[str, jax.Array], encoded: jax.Array | None, seed: jax.Array | None
    ) -> CoverageOutputs:
        """`encoded` is an encoder's state at each word, if there is one: [words, hidden]."""
        width, sentence_width = self.width, self.sentence_width
        unigram, bigram, sentence = row["word_unigram"], row["word_bigram"], row["word_sentence"]
        document, documents = row["sentence_document"], len(row["document_real"])
        left, right = row["bigram_pair"].T

        def drop(values: jax.Array, place: str, axis: str = "sentence") -> jax.Array:
            return dropout(values, self.dropout, token_seeds(seed, row[f"{axis}_serial"]), (place,))

        unigrams = _dense(row["unigram_features"], width)
        unigrams += _gated(unigrams, width)
        bigrams = _dense(row["bigram_features"], width)
        sentences = _dense(row["sentence_features"], sentence_width)

        for turn in range(self.rounds):
            pairs = _take(_dense(unigrams, width), left) + _take(_dense(unigrams, width), right)
            words = _take(bigrams + pairs, bigram)
            if encoded is not None:
                words += _dense(encoded, width)
            words = _dense(_window(nn.relu(words), sentence, 1), width)
            pooled = _soft_maximum(words, sentence, len(sentences)) - 3
            sentences += _dense(drop(pooled, f"{turn} words"), sentence_width)

            for distance in _DISTANCES:
                seen = _window(nn.LayerNorm()(sentences), document, distance)
                sentences += _gated(drop(seen, f"{turn} {distance}"), sentence_width)
            normal = nn.LayerNorm()(sentences)
            whole = drop(_mean(normal, document, documents), f"{turn} whole", "document")
            sentences += _gated(jnp.hstack([normal, _take(whole, document)]), sentence_width)

            words += _take(_dense(nn.LayerNorm()(sentences), width), sentence)
            unigrams += _dense(_soft_maximum(words, unigram, len(unigrams)) - 1, width)
            bigrams += _dense(_soft_maximum(words, bigram, len(bigrams)) - 1, width)
            unigrams += _gated(nn.LayerNorm()(unigrams), width)

        log_length = TYPICAL_LOG_LENGTH + _dense(_gated(whole, sentence_width), 1)[:, 0]
        if "document_fallback" in row:
            weight, fallback = row["document_fallback"].T
            log_length += weight * jnp.clip(fallback - log_length, -_FARTHEST_MOVE, _FARTHEST_MOVE)
        # Told the true length in training, the n-gram layers need not guess the kind of corpus.
        given = jnp.log1p(row["document_length"]) if "document_length" in row else log_length
        context = jnp.hstack([whole / 4, 2 * (given[:, None] - TYPICAL_LOG_LENGTH)])
        unigrams += _take(_dense(context, width), row["unigram_document"])
        hidden = nn.relu(_dense(unigrams, 2 * width))
        bigrams += _take(_dense(hidden, width), left) + _take(_dense(hidden, width), right)
        return CoverageOutputs(
            _logits(hidden, self.unigram_levels),
            _logits(nn.relu(bigrams), self.bigram_levels),
            _logits(nn.LayerNorm()(sentences), 1)[:, 0],
            log_length,
        )


def _dense(values: jax.Array, width: int) -> jax.Array:
    return _Dense(width, kernel_init=_plain)(values.astype(jnp.float32))


def _gated(values: jax.Array, width: int) -> jax.Array:
    """A small change at first, for a residual stream."""
    hidden = nn.relu(_dense(values, width)) * _dense(values, width)
    return _Dense(width, kernel_init=_small)(hidden)


def _logits(values: jax.Array, levels: int) -> jax.Array:
    return _Dense(levels, kernel_init=_small, bias_init=_rare)(values)


def _take(table: jax.Array, index: jax.Array) -> jax.Array:
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _sum(values: jax.Array, group: jax.Array, groups: int) -> jax.Array:
    return jax.ops.segment_sum(values, group, groups, mode="promise_in_bounds")


def _mean(values: jax.Array, group: jax.Array, groups: int) -> jax.Array:
    sizes = _sum(jnp.ones((len(group), 1)), group, groups)
    return _sum(values, group, groups) / jnp.maximum(sizes, 1)


def _soft_maximum(values: jax.Array, group: jax.Array, groups: int) -> jax.Array:
    """Near each group's largest value, and higher when several are large: evidence adds up."""
    return jnp.log(1 + _sum(jnp.exp(jnp.minimum(values, 30)), group, groups))


def _window(values: jax.Array, group: jax.Array, distance: int) -> jax.Array:
    """Each item beside the two at `distance` in its own group: [n, width] -> [n, 3 * width]."""
    padded = jnp.pad(values, ((distance, distance), (0, 0)))
    groups = jnp.pad(group, distance, constant_values=-1)
    sides = [slice(start, start + len(values)) for start in (0, 2 * distance)]
    neighbours = [jnp.where((groups[side] == group)[:, None], padded[side], 0) for side in sides]
    return jnp.hstack([values, *neighbours])
