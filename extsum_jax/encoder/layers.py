"""BERT's transformer layer. Parameter names follow FlaxBertModel, so that the two share a tree."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.attention import KERNELS, fused_attention, plain_attention, require_runnable
from extsum_jax.encoder.dropout import Seeds, attention_mask, dropout
from extsum_jax.encoder.matmul import affine


class Sequences(NamedTuple):
    """Packed rows. A position attends only to those of its own segment."""

    states: jax.Array  # [rows, length, width]
    segments: jax.Array  # [rows, length]
    seeds: Seeds  # [rows, length]

    def at(self, columns: jax.Array) -> "Sequences":
        """Only the given positions of each row: columns [rows, chosen]."""
        take = jax.vmap(lambda row, chosen: row[chosen])
        return jax.tree.map(lambda array: take(array, columns), self)


def gelu(values: jax.Array) -> jax.Array:
    """Exact GELU through erf, which is twice as fast on CPUs as the erfc in `jax.nn.gelu`."""
    return 0.5 * values * (1 + jax.lax.erf(values * 0.5**0.5))


class Dense(nn.Module):
    features: int
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        """[..., inputs] -> [..., features]"""
        shape = (inputs.shape[-1], self.features)
        kernel = self.param("kernel", nn.initializers.lecun_normal(), shape)
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        outputs = affine(inputs.reshape(-1, shape[0]), kernel, bias, self.dtype)
        return outputs.reshape(*inputs.shape[:-1], self.features)


class TransformerLayer(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, queries: Sequences, keys: Sequences) -> Sequences:
        """The new states of `queries`, which are all of `keys` or some of its positions."""
        attended = _Attention(self.spec, name="attention")(queries, keys)
        hidden = _Intermediate(self.spec, name="intermediate")(attended.states)
        return _AddAndNormalize(self.spec, name="output")(hidden, attended)


class _Attention(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, queries: Sequences, keys: Sequences) -> Sequences:
        context = _Heads(self.spec, name="self")(queries, keys)
        return _AddAndNormalize(self.spec, name="output")(context, queries)


class _Heads(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, queries: Sequences, keys: Sequences) -> jax.Array:
        shape, dtype = self.spec.architecture, self.spec.dtype

        def project(name: str, states: jax.Array) -> jax.Array:  # -> [rows, heads, length, size]
            projected = Dense(shape.width, dtype, name=name)(states)
            return projected.reshape(*states.shape[:2], shape.heads, -1).swapaxes(1, 2)

        size, kernel = shape.width // shape.heads, self.spec.attention
        training = queries.seeds is not None
        # A run initializes before it writes anything, so a refusal then leaves nothing behind.
        if kernel in KERNELS and (training or self.is_initializing()):
            require_runnable(kernel, dtype, size)
        inputs = (
            project("query", queries.states),
            project("key", keys.states),
            project("value", keys.states),
            queries.segments,
            keys.segments,
        )
        if kernel in KERNELS and training and queries.segments.shape == keys.segments.shape:
            context = fused_attention(*inputs, dtype, kernel)
        else:
            rate = self.spec.attention_dropout
            mask = attention_mask(shape.heads, rate, queries.seeds, keys.seeds, self.path)
            context = plain_attention(*inputs, mask, dtype)
        return context.swapaxes(1, 2).reshape(queries.states.shape)


class _Intermediate(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, states: jax.Array) -> jax.Array:
        return gelu(
            Dense(self.spec.architecture.feed_forward, self.spec.dtype, name="dense")(states)
        )


class _AddAndNormalize(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, hidden: jax.Array, residual: Sequences) -> Sequences:
        shape = self.spec.architecture
        update = Dense(shape.width, self.spec.dtype, name="dense")(hidden)
        update = dropout(update, self.spec.dropout, residual.seeds, self.path)
        normalize = nn.LayerNorm(shape.epsilon, name="LayerNorm")
        return residual._replace(states=normalize(update + residual.states))
