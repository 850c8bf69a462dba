"""ChunkSumm: blocks are encoded alone, then 1D convolutions run over the joined token states."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.layers import Dense, gelu
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.sequences import Arrays


class ConvolutionHead(nn.Module):
    widths: tuple[int, ...]
    kernel_size: int
    dilation_growth: int  # layer i spaces its taps `dilation_growth ** i` tokens apart
    dtype: Any

    @property
    def reach(self) -> int:
        """How many tokens to each side can affect a score."""
        spacings = (self.dilation_growth**layer for layer in range(len(self.widths)))
        return self.kernel_size // 2 * sum(spacings)

    @nn.compact
    def __call__(self, states: jax.Array, segments: jax.Array) -> jax.Array:
        """states [tokens, width], segments [tokens] -> logits [tokens, 2]"""
        for layer, width in enumerate(self.widths):
            # Side-by-side shifted copies make the convolution one matrix product, and let each tap
            # be zeroed where it would reach into another document.
            taps = []
            for tap in range(self.kernel_size):
                shift = (self.kernel_size // 2 - tap) * self.dilation_growth**layer
                inside = _shifted(segments, shift) == segments
                taps.append(jnp.where(inside[:, None], _shifted(states, shift), 0))
            convolve = Dense(width, self.dtype, name=f"convolution_{layer}")
            states = gelu(convolve(jnp.concatenate(taps, axis=-1)))
        return Dense(2, name="score")(states)


def _shifted(array: jax.Array, shift: int) -> jax.Array:
    """Entry i of the result is entry i - shift, or zero beyond the ends."""
    padding = [(shift, -shift, 0)] + [(0, 0, 0)] * (array.ndim - 1)
    return jax.lax.pad(array, jnp.zeros((), array.dtype), padding)


class ChunkSummNetwork(nn.Module):
    encoder: Encoder
    head: ConvolutionHead

    def __call__(self, batch: Arrays, seed: jax.Array | None) -> jax.Array:
        """Each token's log-probabilities of being out of and in the summary: [rows, length, 2]."""
        states = self.encoder(batch, seed)
        if "cues" in batch:
            states = jnp.concatenate([states, batch["cues"].astype(states.dtype)], axis=-1)
        # A document's blocks fill consecutive rows, so flattening the rows joins them.
        logits = self.head(states.reshape(-1, states.shape[-1]), batch["segments"].reshape(-1))
        return jax.nn.log_softmax(logits).reshape(*states.shape[:2], 2)


def chunksumm_loss(log_probabilities: jax.Array, batch: Arrays) -> jax.Array:
    """Cross-entropy, averaged within each example and summed over examples: []."""
    targets = jnp.stack([1 - batch["labels"], batch["labels"]], axis=-1)
    return -jnp.sum(batch["weights"][..., None] * targets * log_probabilities)
