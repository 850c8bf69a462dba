"""BERT's layer and a stack of layers. Names follow FlaxBertModel, so that the two share a tree."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.attention.choice import Attention
from extsum_jax.encoder.dropout import dropout
from extsum_jax.encoder.matmul import affine
from extsum_jax.encoder.sequences import Sequences

# (queries, keys) -> the queries' new states. They are all of the keys, or some of their positions.
Layer = Callable[[Sequences, Sequences], Sequences]
# (queries, keys) -> what is added to attention's logits: [rows, heads, queries, keys]
PositionBias = Callable[[Sequences, Sequences], jax.Array]


def gelu(values: jax.Array) -> jax.Array:
    """Exact GELU through erf, which is twice as fast on CPUs as the erfc in `jax.nn.gelu`."""
    return 0.5 * values * (1 + jax.lax.erf(values * 0.5**0.5))


class Dense(nn.Module):
    features: int
    dtype: Any = jnp.float32
    use_bias: bool = True

    def __call__(self, inputs: jax.Array) -> jax.Array:
        """[..., inputs] -> [..., features]"""
        return affine(inputs, *self.weights(inputs.shape[-1]), self.dtype)

    @nn.compact
    def weights(self, inputs: int) -> tuple[jax.Array, jax.Array | None]:
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (inputs, self.features))
        if not self.use_bias:
            return kernel, None
        return kernel, self.param("bias", nn.initializers.zeros, (self.features,))


def projections(spec: EncoderSpec, queries: Sequences, keys: Sequences, use_bias: bool) -> Any:
    """`Attention`'s arguments, from the calling module's `query`, `key` and `value`."""
    shape = spec.architecture
    weights = [
        Dense(shape.width, use_bias=use_bias, name=name).weights(shape.width)
        for name in ("query", "key", "value")
    ]
    # An accelerator gains from one wide product. A CPU loses by copying its parts in and out.
    if queries.columns is None and jax.default_backend() != "cpu":
        kernel, bias = jax.tree.map(lambda *parts: jnp.concatenate(parts, -1), *weights)
        vectors = jnp.split(affine(keys.states, kernel, bias, spec.dtype), 3, -1)
    else:
        inputs = zip((queries, keys, keys), weights, strict=True)
        vectors = [affine(own.states, kernel, bias, spec.dtype) for own, (kernel, bias) in inputs]
    query, key, value = (x.reshape(*x.shape[:2], shape.heads, -1) for x in vectors)
    return queries._replace(states=query), keys._replace(states=key), value


class Stack(nn.Module):
    """Named "encoder", it nests its layers as FlaxBertModel does: encoder/layer/0."""

    count: int
    layer: Callable[[int], Layer]  # makes the layer of an index, named after it

    @nn.compact
    def __call__(self, sequences: Sequences, slots: jax.Array | None) -> list[jax.Array]:
        """Every layer's output, at `slots` if given. The last layer is computed only there."""
        return _Layers(self.count, self.layer, name="layer")(sequences, slots)


class _Layers(Stack):
    @nn.compact
    def __call__(self, sequences: Sequences, slots: jax.Array | None) -> list[jax.Array]:
        outputs = []
        for index in range(self.count):
            last = index == self.count - 1
            queries = sequences.at(slots) if last and slots is not None else sequences
            sequences = self.layer(index)(queries, sequences)
            outputs.append((sequences if last or slots is None else sequences.at(slots)).states)
        return outputs


class TransformerLayer(nn.Module):
    spec: EncoderSpec
    position_bias: PositionBias | None = None

    @nn.compact
    def __call__(self, queries: Sequences, keys: Sequences) -> Sequences:
        bias = self.position_bias(queries, keys) if self.position_bias else None
        attended = _Attention(self.spec, name="attention")(queries, keys, bias)
        hidden = _Intermediate(self.spec, name="intermediate")(attended.states)
        return _AddAndNormalize(self.spec, name="output")(hidden, attended)


class _Attention(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, queries: Sequences, keys: Sequences, bias: jax.Array | None) -> Sequences:
        context = _Heads(self.spec, name="self")(queries, keys, bias)
        return _AddAndNormalize(self.spec, name="output")(context, queries)


class _Heads(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, queries: Sequences, keys: Sequences, bias: jax.Array | None) -> jax.Array:
        queries, keys, value = projections(self.spec, queries, keys, use_bias=True)
        return Attention(self.spec)(queries, keys, value, bias)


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
