"""BERTSUM: a sentence is the encoder's state at its [CLS], and a head scores it."""

from dataclasses import replace

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.dropout import token_seeds
from extsum_jax.encoder.layers import Dense, TransformerLayer
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.sequences import Arrays, Sequences


class LinearHead(nn.Module):
    """Scores each sentence alone."""

    @nn.compact
    def __call__(self, sentences: Sequences) -> jax.Array:
        return Dense(1, name="score")(sentences.states)[..., 0]


class TransformerHead(nn.Module):
    """Lets a chunk's sentences attend to each other before they are scored."""

    encoder: EncoderSpec
    layers: int
    heads: int
    feed_forward: int
    dropout: float

    @nn.compact
    def __call__(self, sentences: Sequences) -> jax.Array:
        shape = replace(self.encoder.architecture, heads=self.heads, feed_forward=self.feed_forward)
        spec = EncoderSpec(
            shape, self.encoder.dtype, dropout=self.dropout, attention_dropout=self.dropout
        )
        order = jnp.tril(_same_chunk(sentences.segments), -1).sum(-1)
        angles = order[..., None] * 1e-4 ** (jnp.arange(0, shape.width, 2) / shape.width)
        waves = jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1)
        sentences = sentences._replace(states=sentences.states + waves)
        for index in range(self.layers):
            sentences = TransformerLayer(spec, name=f"layer_{index}")(sentences, sentences)
        return Dense(1, name="score")(sentences.states)[..., 0]


class BertsumNetwork(nn.Module):
    encoder: Encoder
    head: LinearHead | TransformerHead

    def __call__(self, batch: Arrays, seed: jax.Array | None) -> jax.Array:
        """A logit per sentence: [rows, slots]."""
        seeds = token_seeds(seed, jnp.take_along_axis(batch["serial"], batch["slots"], 1))
        return self.head(Sequences(self.encoder(batch, seed), batch["slot_segments"], seeds))


def bertsum_loss(logits: jax.Array, batch: Arrays) -> jax.Array:
    """Binary cross-entropy, averaged within each chunk and summed over chunks: []."""
    import optax  # slow to import, and summarizing has no loss

    labels = jnp.take_along_axis(batch["labels"], batch["slots"], 1)
    segments = batch["slot_segments"]
    weights = (segments > 0) / _same_chunk(segments).sum(-1)
    return jnp.sum(weights * optax.sigmoid_binary_cross_entropy(logits, labels))


def _same_chunk(segments: jax.Array) -> jax.Array:
    """[rows, slots] -> [rows, slots, slots]"""
    return segments[:, :, None] == segments[:, None, :]
