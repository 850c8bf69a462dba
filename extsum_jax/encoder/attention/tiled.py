"""Attention one tile of weights at a time, so that memory is linear in the length.

As in FlashAttention, the softmax is kept as a running sum, and the backward pass recomputes each
tile. Only keys that some query of the tile can reach are visited.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.lax import dynamic_slice_in_dim, dynamic_update_slice_in_dim

from extsum_jax.encoder.attention.reach import HIDDEN, Reach
from extsum_jax.encoder.dropout import Mask
from extsum_jax.encoder.matmul import product, short_product, summed_over_rows

_QUERIES, _CPU_KEYS = 512, 1024  # of a tile; an accelerator takes all keys at once


def tiled_attention(
    query: jax.Array, key: jax.Array, value: jax.Array, reach: Reach, mask: Mask | None, dtype: Any
) -> jax.Array:
    """`mask` drops some of the weights."""
    if jax.default_backend() != "cpu":
        return _in_tiles(query, key, value, reach, mask, dtype, key.shape[2])

    def attend(head: Any) -> jax.Array:  # one head's tile stays in a CPU's cache
        query, key, value, rows = head
        own = mask and replace(mask, rows=rows)
        return _in_tiles(query, key, value, reach, own, dtype, min(_CPU_KEYS, key.shape[2]))

    arrays = query, key, value, mask and mask.rows
    heads = jax.tree.map(lambda array: array.swapaxes(0, 1)[:, :, None], arrays)
    return jax.lax.map(attend, heads)[:, :, 0].swapaxes(0, 1)


def _in_tiles(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    reach: Reach,
    mask: Mask | None,
    dtype: Any,
    width: int,
) -> jax.Array:
    count = query.shape[2]
    height = min(_QUERIES, count)

    def split(array: jax.Array, axis: int) -> jax.Array:  # -> [tiles, ...]
        padding = [(0, -count % height * (each == axis)) for each in range(array.ndim)]
        array = jnp.pad(array, padding, "edge")
        shape = (*array.shape[:axis], -1, height, *array.shape[axis + 1 :])
        return jnp.moveaxis(array.reshape(shape), axis, 0)

    context = _attend(
        split(query * query.shape[-1] ** -0.5, 2),
        key,
        value,
        Reach(split(reach.first, 1), split(reach.last, 1)),
        mask and replace(mask, rows=split(mask.rows, 2)),
        dtype,
        width,
    )
    context = jnp.moveaxis(context, 0, 2).reshape(*query.shape[:2], -1, query.shape[3])
    return context[:, :, :count] * (mask.gain if mask else 1)


@partial(jax.custom_vjp, nondiff_argnums=(5, 6))
def _attend(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    reach: Reach,
    mask: Mask | None,
    dtype: Any,
    width: int,
) -> jax.Array:
    """What belongs to the queries has a first axis of tiles. Each meets `width` keys at a time."""
    return _forward(query, key, value, reach, mask, dtype, width)[0]


def _forward(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    reach: Reach,
    mask: Mask | None,
    dtype: Any,
    width: int,
) -> tuple[jax.Array, Any]:
    query, key, value = (x.astype(dtype) for x in (query, key, value))

    def attend(tile: Any) -> tuple[jax.Array, jax.Array]:
        query, reach, rows = tile

        def add(sums: Any, start: jax.Array, visible: jax.Array) -> Any:
            context, total, highest = sums
            keys, values = (dynamic_slice_in_dim(x, start, width, 2) for x in (key, value))
            logits = jnp.where(visible, product(query, keys, flipped=True), HIDDEN)
            raised = jnp.maximum(highest, logits.max(-1, keepdims=True))
            weights, decay = jnp.exp(logits - raised).astype(dtype), jnp.exp(highest - raised)
            total = total * decay + weights.astype(jnp.float32).sum(-1, keepdims=True)
            kept = _dropped(weights, mask, rows, start)
            return context * decay + product(kept, values), total, raised

        zero = jnp.zeros((*query.shape[:3], 1))
        sums = jnp.zeros(query.shape), zero, zero + HIDDEN
        context, total, highest = _over_keys(add, sums, reach, width, key.shape[2])
        return context / total, highest + jnp.log(total)

    context, log_total = jax.lax.map(attend, (query, reach, mask and mask.rows))
    return context, (query, key, value, reach, mask, context, log_total)


def _backward(dtype: Any, width: int, saved: Any, gradient: jax.Array) -> tuple[Any, ...]:
    query, key, value, reach, mask, context, log_total = saved
    mean = (gradient * context).sum(-1, keepdims=True)

    def attend(of_row: Any, tile: Any) -> Any:
        query, reach, rows, gradient, mean, log_total = tile

        def add(sums: Any, start: jax.Array, visible: jax.Array) -> Any:
            of_query, of_key, of_value = sums
            keys, values = (dynamic_slice_in_dim(x, start, width, 2) for x in (key, value))
            logits = jnp.where(visible, product(query, keys, flipped=True), HIDDEN)
            weights = jnp.exp(logits - log_total).astype(dtype)
            of_weights = _dropped(short_product(gradient, values, flipped=True), mask, rows, start)
            of_logits = (weights * (of_weights - mean)).astype(dtype)
            kept = _dropped(weights, mask, rows, start)
            return (
                of_query + product(of_logits, keys),
                _added_at(of_key, summed_over_rows(of_logits, query), start),
                _added_at(of_value, summed_over_rows(kept, gradient), start),
            )

        sums = jnp.zeros(query.shape), *of_row
        of_query, of_key, of_value = _over_keys(add, sums, reach, width, key.shape[2])
        return (of_key, of_value), of_query

    tiles = query, reach, mask and mask.rows, gradient.astype(dtype), mean, log_total
    of_row, of_query = jax.lax.scan(attend, (jnp.zeros(key.shape), jnp.zeros(key.shape)), tiles)
    return of_query, *of_row, None, None


_attend.defvjp(_forward, _backward)


def _over_keys(add: Callable[..., Any], sums: Any, reach: Reach, width: int, length: int) -> Any:
    """Fold `add(sums, start, visible)` over runs of `width` keys that cover `reach` once."""
    if width == length:  # a loop of unknown length would make an accelerator wait for its host
        return add(sums, 0, reach.visible(width))
    first = reach.first.min()

    def visit(index: jax.Array, sums: Any) -> Any:
        unseen = first + index * width
        start = jnp.minimum(unseen, length - width)
        rest = reach._replace(first=jnp.maximum(reach.first, unseen))
        return add(sums, start, rest.visible(width, start))

    return jax.lax.fori_loop(0, (reach.last.max() - first) // width + 1, visit, sums)


def _dropped(weights: jax.Array, mask: Mask | None, rows: Any, start: jax.Array) -> jax.Array:
    if mask is None:
        return weights
    columns = dynamic_slice_in_dim(mask.columns, start, weights.shape[-1], 3)
    return jnp.where(Mask(rows, columns, mask.rate).kept(), weights, 0)


def _added_at(total: jax.Array, part: jax.Array, start: jax.Array) -> jax.Array:
    so_far = dynamic_slice_in_dim(total, start, part.shape[2], 2)
    return dynamic_update_slice_in_dim(total, so_far + part, start, 2)
