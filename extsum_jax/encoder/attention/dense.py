"""Attention that keeps all its weights for the backward pass: the fastest for short rows."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from extsum_jax.encoder.attention.reach import HIDDEN, Reach
from extsum_jax.encoder.attention.tiled import tiled_attention
from extsum_jax.encoder.dropout import Mask
from extsum_jax.encoder.matmul import product, short_product, summed_over_rows


@partial(jax.custom_vjp, nondiff_argnums=(6,))
def dense_attention(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    reach: Reach,
    bias: jax.Array | None,
    mask: Mask | None,
    dtype: Any,
) -> jax.Array:
    """`bias` is added to the logits and `mask` drops weights: [rows, heads, queries, keys]."""
    if bias is None and jax.default_backend() == "cpu":  # with no gradient, nothing need be kept
        return tiled_attention(query, key, value, reach, mask, dtype)
    return _forward(query, key, value, reach, bias, mask, dtype)[0]


def _forward(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    reach: Reach,
    bias: jax.Array | None,
    mask: Mask | None,
    dtype: Any,
) -> tuple[jax.Array, Any]:
    query, key, value = (x.astype(dtype) for x in (query * query.shape[-1] ** -0.5, key, value))
    logits = product(query, key, flipped=True)
    logits += jnp.where(reach.visible(key.shape[2]), 0 if bias is None else bias, HIDDEN)
    weights, gain = jax.nn.softmax(logits), mask.gain if mask else 1.0
    # A dropped weight is marked by its sign, so that one array is all that has to be kept.
    signed = (jnp.where(mask.kept(), weights, -weights) if mask else weights).astype(dtype)
    context = short_product(jnp.maximum(signed, 0) if mask else signed, value).astype(jnp.float32)
    return context * gain, (query, key, value, signed, gain, context, bias)


def _backward(dtype: Any, saved: Any, gradient: jax.Array) -> tuple[jax.Array | None, ...]:
    """Written out, it reads the weights less often than autodiff's would."""
    query, key, value, signed, gain, context, bias = saved
    signed = jax.lax.optimization_barrier(signed)  # or XLA would keep the forward pass's copy too
    gradient *= gain
    mean = (gradient * context).sum(-1, keepdims=True)
    gradient = gradient.astype(dtype)
    of_weights = jnp.where(signed > 0, short_product(gradient, value, flipped=True), 0)
    of_logits = (jnp.abs(signed) * (of_weights - mean)).astype(dtype)
    gradients = (
        short_product(of_logits, key).astype(jnp.float32) * query.shape[-1] ** -0.5,
        summed_over_rows(of_logits, query),
        summed_over_rows(jnp.maximum(signed, 0), gradient),
    )
    of_bias = None if bias is None else of_logits.astype(jnp.float32)
    return *(x.astype(jnp.float32) for x in gradients), None, of_bias, None


dense_attention.defvjp(_forward, _backward)
