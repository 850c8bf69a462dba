"""The coverage head over a batch, on an encoder's token states if there is one; and its loss."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.network import Encoder
from extsum_jax.methods.coverage.head import CoverageHead, CoverageOutputs

Arrays = Mapping[str, Any]
_ENCODER_ARRAYS = ("tokens", "segments", "positions", "serial", "token_word")


class CoverageNetwork(nn.Module):
    head: CoverageHead
    encoder: Encoder | None = None

    def __call__(self, batch: Arrays, seed: jax.Array | None) -> CoverageOutputs:
        rows, words = batch["word_unigram"].shape
        encoded = batch.get("word_state")
        if self.encoder is not None and encoded is not None and self.is_initializing():
            # Only training has its states cached, so the parameters must include the encoder's.
            self.encoder({name: jnp.zeros((1, 8), int) for name in _ENCODER_ARRAYS}, None)
        if self.encoder is not None and encoded is None:
            states = self.encoder({name: batch[name] for name in _ENCODER_ARRAYS}, seed)
            states = states.reshape(rows, -1, states.shape[-1]).astype(jnp.float32)
            word = batch["token_word"].reshape(rows, -1)
            encoded = jax.vmap(_word_means, (0, 0, None))(states, word, words)
        arrays = {name: batch[name] for name in batch if name not in _ENCODER_ARRAYS}
        each_row = nn.vmap(
            lambda head, *inputs: head(*inputs, seed),
            variable_axes={"params": None},
            split_rngs={"params": False},
        )
        return each_row(self.head, arrays, encoded)


def coverage_loss(outputs: CoverageOutputs, batch: Arrays) -> jax.Array:
    """Summed over documents, each on the scale of its F1 so that long ones count no more: []."""
    import optax  # slow to import, and summarizing has no loss

    length, real = batch["document_length"], batch["document_real"]
    losses = {
        "unigram": _count_loss(outputs.unigrams, batch["unigram_count"]),
        "bigram": _count_loss(outputs.bigrams, batch["bigram_count"]),
        "sentence": optax.sigmoid_binary_cross_entropy(outputs.sentences, batch["sentence_label"]),
    }
    weights = real / (length + 50)
    total = jnp.sum(real * optax.huber_loss(outputs.log_length, jnp.log1p(length), delta=0.5)) / 2
    for axis, loss in losses.items():
        total += jnp.sum(loss * jnp.take_along_axis(weights, batch[f"{axis}_document"], axis=1))
    return total


def _count_loss(logits: jax.Array, counts: jax.Array) -> jax.Array:
    """The negative log-likelihood of each count: [..., levels], [...] -> [...]."""
    levels, counts = jnp.arange(logits.shape[-1]), counts[..., None].astype(jnp.int32)
    return ((nn.softplus(logits) - logits * (counts > levels)) * (counts >= levels)).sum(-1)


def _word_means(states: jax.Array, word: jax.Array, words: int) -> jax.Array:
    """[tokens, hidden], and each token's word from 1 or 0 for none -> [words, hidden]."""
    sizes = jax.ops.segment_sum(jnp.ones((len(word), 1)), word, words + 1)
    return (jax.ops.segment_sum(states, word, words + 1) / jnp.maximum(sizes, 1))[1:]
