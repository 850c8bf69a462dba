"""ModernBERT (Warner et al., 2024): rotary positions, mostly local attention, gated GELU."""

from dataclasses import replace
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.architectures.bert import require_usual, sizes
from extsum_jax.encoder.attention.choice import Attention
from extsum_jax.encoder.dropout import Seeds, dropout
from extsum_jax.encoder.layers import Dense, Stack, gelu, projections
from extsum_jax.encoder.sequences import Arrays, Sequences

MODEL_TYPES: tuple[str, ...] = ("modernbert",)
RENAMES: tuple[tuple[str, str], ...] = (
    (r"^model\.", ""),
    (r"^layers\.", "encoder.layer."),
    (r"tok_embeddings", "word_embeddings"),
    (r"embeddings\.norm", "embeddings.LayerNorm"),
    (r"attn\.Wo", "attn_output"),
    (r"mlp\.Wo", "mlp_output"),
)
PARTS: tuple[str, ...] = ("embeddings.", "final_norm.")
_JOINED = {"attn.Wqkv": ("query", "key", "value"), "mlp.Wi": ("mlp_input", "mlp_gate")}


def architecture(settings: dict[str, Any]) -> Architecture:
    biases = dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias"), False)
    require_usual(settings, hidden_activation="gelu", **biases)
    # transformers 5 lists each layer's type, and each type's rotary settings.
    shape, types = sizes(settings), settings.get("layer_types")
    rotary = settings.get("rope_parameters") or {
        "full_attention": {"rope_theta": settings["global_rope_theta"]},
        "sliding_attention": {
            "rope_theta": settings["local_rope_theta"] or settings["global_rope_theta"]
        },
    }
    for own in rotary["full_attention"], rotary["sliding_attention"]:
        require_usual(own, rope_type="default")
    every = (
        [*types, types[0]].index(types[0], 1) if types else settings["global_attn_every_n_layers"]
    )
    usual = ["sliding_attention" if i % every else "full_attention" for i in range(shape.layers)]
    require_usual(settings, layer_types=usual)
    return replace(
        shape,
        kind="modernbert",
        epsilon=settings.get("norm_eps", 1e-5),
        global_every=every,
        window=settings["local_attention"] // 2,
        global_rotary_base=rotary["full_attention"]["rope_theta"],
        local_rotary_base=rotary["sliding_attention"]["rope_theta"],
    )


def adapted(tensors: dict[str, np.ndarray], shape: Architecture) -> dict[str, np.ndarray]:
    """Joined kernels are split, since BERTSUM's last layer needs fewer queries than keys."""
    for name in list(tensors):
        for joined, parts in _JOINED.items():
            if joined in name:
                for part, kernel in zip(
                    parts, np.hsplit(tensors.pop(name), len(parts)), strict=True
                ):
                    tensors[name.replace(joined, part)] = kernel.copy()
    return tensors


def encode(spec: EncoderSpec, batch: Arrays, seeds: Seeds) -> list[jax.Array]:
    shape = spec.architecture

    def layer(index: int) -> Any:
        return partial(_Layer(spec, index, name=str(index)), batch["positions"])

    embedded = _Embeddings(spec, name="embeddings")(batch, seeds)
    stack = Stack(shape.layers, layer, name="encoder")
    outputs = stack(Sequences(embedded, batch["segments"], seeds), batch.get("slots"))
    # Every layer's, since the residual stream grows too large for a head to take as it is.
    return list(map(_norm(shape, "final_norm"), outputs))


class _Embeddings(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, batch: Arrays, seeds: Seeds) -> jax.Array:
        shape = self.spec.architecture
        words = nn.Embed(shape.vocabulary_size, shape.width, name="word_embeddings")
        types = nn.Embed(2, shape.width, name="token_type_embeddings")
        states = _norm(shape, "LayerNorm")(words(batch["tokens"]) + types(batch["types"]))
        return dropout(states, self.spec.dropout, seeds, self.path)


class _Layer(nn.Module):
    spec: EncoderSpec
    index: int

    @nn.compact
    def __call__(self, positions: jax.Array, queries: Sequences, keys: Sequences) -> Sequences:
        shape = self.spec.architecture
        dense = partial(Dense, dtype=self.spec.dtype, use_bias=False)

        def update(name: str, hidden: jax.Array) -> jax.Array:
            projected = dense(shape.width, name=name)(hidden)
            return dropout(projected, self.spec.dropout, queries.seeds, (*self.path, name))

        states = queries.states + update("attn_output", self._attend(positions, queries, keys))
        normalized = _norm(shape, "mlp_norm")(states)
        hidden = gelu(dense(shape.feed_forward, name="mlp_input")(normalized))
        hidden *= dense(shape.feed_forward, name="mlp_gate")(normalized)
        return queries._replace(states=states + update("mlp_output", hidden))

    @nn.nowrap
    def _attend(self, positions: jax.Array, queries: Sequences, keys: Sequences) -> jax.Array:
        shape = self.spec.architecture
        if self.index:  # the first layer's inputs have just been normalized
            keys = keys._replace(states=_norm(shape, "attn_norm")(keys.states))
        queries = keys if queries.columns is None else keys.at(queries.columns)
        queries, keys, value = projections(self.spec, queries, keys, use_bias=False)
        window = shape.window_of(self.index)
        base = shape.local_rotary_base if window else shape.global_rotary_base
        queries, keys = (
            own._replace(states=_rotated(own.states, own.of_own(positions), base))
            for own in (queries, keys)
        )
        return Attention(self.spec, window)(queries, keys, value)


def _rotated(vectors: jax.Array, positions: jax.Array, base: float) -> jax.Array:
    """vectors [rows, length, heads, size], positions [rows, length]"""
    half = vectors.shape[-1] // 2
    # Rounded as transformers rounds them: position 8,000 would magnify any difference.
    rates = 1 / np.float32(base ** np.float64(np.arange(half, dtype=np.float32) / half))
    angles = positions[..., None, None] * rates
    pairs = vectors.reshape(*vectors.shape[:-1], 2, half)
    return _turned(pairs, jnp.cos(angles), jnp.sin(angles)).reshape(vectors.shape)


@jax.custom_vjp
def _turned(pairs: jax.Array, cos: jax.Array, sin: jax.Array) -> jax.Array:
    """pairs [..., 2, half]. Products that broadcast are far faster than joining two halves."""
    of_first, of_second = jnp.stack([cos, sin], -2), jnp.stack([-sin, cos], -2)
    return pairs[..., :1, :] * of_first + pairs[..., 1:, :] * of_second


_turned.defvjp(
    lambda pairs, cos, sin: (_turned(pairs, cos, sin), (cos, -sin)),
    lambda back, gradient: (_turned(gradient, *back), None, None),
)


class _LayerNorm(nn.LayerNorm):
    def __call__(self, states: jax.Array) -> jax.Array:  # type: ignore[override]
        """As one matrix: with an axis of one row, a CPU's backward pass is many times slower."""
        return super().__call__(states.reshape(-1, states.shape[-1])).reshape(states.shape)


def _norm(shape: Architecture, name: str) -> nn.LayerNorm:
    # Flax's one-pass variance would triple the rounding error of ModernBERT-base's gradients.
    return _LayerNorm(shape.epsilon, use_bias=False, use_fast_variance=False, name=name)
