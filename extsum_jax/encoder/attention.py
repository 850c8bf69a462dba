"""Attention within packed segments: the plain function, and the fused kernels that it checks.

Each takes `query`, `key` and `value` as [rows, heads, length, size], and the
segments of the queries and of the keys as [rows, length]. It returns an array shaped like `query`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec

from extsum_jax.encoder.dropout import Mask
from extsum_jax.encoder.matmul import product, short_product, summed_over_rows
from extsum_jax.errors import InputError

_TILE = 128  # splash needs a multiple of this length, and cuDNN an even one
_LARGEST_BLOCK = 512


@partial(jax.custom_vjp, nondiff_argnums=(6,))
def plain_attention(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    query_segments: jax.Array,
    key_segments: jax.Array,
    mask: Mask | None,
    dtype: Any,
) -> jax.Array:
    """`mask` drops some of the weights, [rows, heads, queries, keys]."""
    if mask is not None or jax.default_backend() != "cpu":
        return _forward(query, key, value, query_segments, key_segments, mask, dtype)[0]

    # One head's weights stay in a CPU's cache. Training must keep them all, and gains nothing.
    def attend(head: list[jax.Array]) -> jax.Array:
        return _forward(head[0], head[1], head[2], query_segments, key_segments, None, dtype)[0]

    heads = [x.swapaxes(0, 1)[:, :, None] for x in (query, key, value)]
    return jax.lax.map(attend, heads)[:, :, 0].swapaxes(0, 1)


def _forward(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    query_segments: jax.Array,
    key_segments: jax.Array,
    mask: Mask | None,
    dtype: Any,
) -> tuple[jax.Array, Any]:
    query, key, value = (x.astype(dtype) for x in (query * query.shape[-1] ** -0.5, key, value))
    logits = product(query, key, flipped=True)
    logits += jnp.where(_visible(query_segments, key_segments), 0, -1e30)
    weights, gain = jax.nn.softmax(logits), mask.gain if mask else 1.0
    # A dropped weight is marked by its sign, so that one array is all that has to be kept.
    signed = (jnp.where(mask.kept(), weights, -weights) if mask else weights).astype(dtype)
    context = short_product(jnp.maximum(signed, 0) if mask else signed, value).astype(jnp.float32)
    return context * gain, (query, key, value, signed, gain, context)


def _backward(dtype: Any, saved: Any, gradient: jax.Array) -> tuple[jax.Array | None, ...]:
    """Written out, it reads the weights less often than autodiff's would."""
    query, key, value, signed, gain, context = saved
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
    return *(x.astype(jnp.float32) for x in gradients), None, None, None


plain_attention.defvjp(_forward, _backward)


def fused_attention(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    query_segments: jax.Array,
    key_segments: jax.Array,
    dtype: Any,
    kernel: str,
) -> jax.Array:
    """Never stores the weights, so has no dropout. Queries and keys must be equally many."""
    length = query.shape[2]
    padding = [(0, 0), (0, -length % _TILE)]
    vectors = [jnp.pad(x.astype(dtype), [(0, 0), *padding, (0, 0)]) for x in (query, key, value)]
    segments = [jnp.pad(x, padding, constant_values=-1) for x in (query_segments, key_segments)]
    attend = KERNELS[kernel].attend
    if axes := jax.sharding.get_abstract_mesh().axis_names:
        # The compiler cannot split a kernel between devices, so each is handed its own rows.
        rows = PartitionSpec(axes)
        attend = jax.shard_map(attend, in_specs=rows, out_specs=rows, check_vma=False)
    return attend(*vectors, *segments)[:, :, :length].astype(jnp.float32)


def require_runnable(kernel: str, dtype: Any, head_size: int) -> None:
    platform, remedy = KERNELS[kernel].platform, "Set encoder.attention=plain"
    if jax.default_backend() != platform:
        raise InputError(
            f"encoder.attention={kernel} trains only on a {platform.upper()}, and this is a "
            f"{jax.default_backend().upper()}. {remedy}."
        )
    if kernel == "cudnn" and jnp.dtype(dtype) != jnp.bfloat16:
        raise InputError(
            f"encoder.attention=cudnn needs bfloat16, and so an Ampere or later GPU. {remedy}, "
            "or runtime.precision=bfloat16."
        )
    if kernel == "cudnn" and (head_size % 8 or head_size > 128):
        raise InputError(
            "encoder.attention=cudnn needs a head size that is a multiple of 8 up to 128, and "
            f"this encoder's is {head_size}. {remedy}."
        )


def _visible(query_segments: jax.Array, key_segments: jax.Array) -> jax.Array:
    """-> [rows, 1, queries, keys]"""
    return query_segments[:, None, :, None] == key_segments[:, None, None, :]


def _cudnn(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    query_segments: jax.Array,
    key_segments: jax.Array,
) -> jax.Array:
    return jax.nn.dot_product_attention(
        query.swapaxes(1, 2),
        key.swapaxes(1, 2),
        value.swapaxes(1, 2),
        mask=_visible(query_segments, key_segments),  # it takes no segment ids
        implementation="cudnn",
    ).swapaxes(1, 2)


def _splash(
    query: jax.Array,
    key: jax.Array,
    value: jax.Array,
    query_segments: jax.Array,
    key_segments: jax.Array,
) -> jax.Array:
    # Pallas is slow to import, and summarizing never needs it.
    from jax.experimental.pallas.ops.tpu import splash_attention as splash

    _, heads, length, size = query.shape
    block = math.gcd(length, _LARGEST_BLOCK)
    attend = splash.make_splash_mha_single_device(
        splash.MultiHeadMask([splash.FullMask((length, length))] * heads),
        block_sizes=splash.BlockSizes(
            block, block, block_q_dkv=block, block_kv_dkv=block, use_fused_bwd_kernel=True
        ),
    )
    segments = splash.SegmentIds(query_segments, key_segments)
    return jax.vmap(attend)(query * size**-0.5, key, value, segments)


class Kernel(NamedTuple):
    platform: str
    attend: Callable[..., jax.Array]


KERNELS = {"cudnn": Kernel("gpu", _cudnn), "splash": Kernel("tpu", _splash)}
