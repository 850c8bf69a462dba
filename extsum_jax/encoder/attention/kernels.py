"""Accelerators' fused kernels. They never store the weights, so they have no dropout."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.attention.reach import Reach
from extsum_jax.errors import InputError

_LARGEST_BLOCK = 512


def fused_attention(
    query: jax.Array, key: jax.Array, value: jax.Array, reach: Reach, dtype: Any, kernel: str
) -> jax.Array:
    count, multiple = query.shape[2], KERNELS[kernel].multiple

    def padded(array: jax.Array) -> jax.Array:
        padding = [(0, 0), (0, 0), (0, -array.shape[2] % multiple), (0, 0)]
        return jnp.pad(array.astype(dtype), padding)

    # Added queries see the last column, which is an added one if the keys were as many.
    end, padding = key.shape[2] + -key.shape[2] % multiple - 1, [(0, 0), (0, -count % multiple)]
    reach = Reach(*(jnp.pad(x, padding, constant_values=end) for x in reach))
    attend = KERNELS[kernel].attend
    if axes := jax.sharding.get_abstract_mesh().axis_names:
        # The compiler cannot split a kernel between devices, so each is handed its own rows.
        rows = PartitionSpec(axes)
        attend = jax.shard_map(attend, in_specs=rows, out_specs=rows, check_vma=False)
    context = attend(padded(query), padded(key), padded(value), reach)
    return context[:, :, :count].astype(jnp.float32)


def chosen_kernel(spec: EncoderSpec, training: bool) -> str | None:
    """`auto` takes a kernel wherever one is known to work. A named one trains, or is refused."""
    if spec.attention == "auto":
        if training and spec.attention_dropout:
            return None
        device = jax.local_devices()[0].device_kind
        found = (name for name in KERNELS if any(part in device for part in KERNELS[name].tried_on))
        return next((name for name in found if not _obstacle(name, spec)), None)
    if spec.attention not in KERNELS or not training:
        return None
    if obstacle := _obstacle(spec.attention, spec):
        raise InputError(
            f"encoder.attention={spec.attention} {obstacle}. Set encoder.attention=plain."
        )
    return spec.attention


def _obstacle(kernel: str, spec: EncoderSpec) -> str | None:
    platform, shape = KERNELS[kernel].platform, spec.architecture
    size = shape.width // shape.heads
    if jax.default_backend() != platform:
        return f"trains only on a {platform.upper()}, and this is a {jax.default_backend().upper()}"
    if shape.distance_buckets:
        return f"cannot learn the position bias of {shape.kind}"
    if kernel == "cudnn" and jnp.dtype(spec.dtype) != jnp.bfloat16:
        return "needs bfloat16, and so an Ampere or later GPU"
    if kernel == "cudnn" and (size % 8 or size > 128):
        return f"needs a head size that is a multiple of 8 up to 128, and this encoder's is {size}"
    return None


def _cudnn(query: jax.Array, key: jax.Array, value: jax.Array, reach: Reach) -> jax.Array:
    return jax.nn.dot_product_attention(
        query.swapaxes(1, 2),
        key.swapaxes(1, 2),
        value.swapaxes(1, 2),
        mask=reach.visible(key.shape[2]),  # JAX's public call takes no offsets
        implementation="cudnn",
    ).swapaxes(1, 2)


def _splash(query: jax.Array, key: jax.Array, value: jax.Array, reach: Reach) -> jax.Array:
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
    segments = splash.SegmentIds(reach.first, reach.first)  # a segment is named by where it starts
    return jax.vmap(attend)(query * size**-0.5, key, value, segments)


class Kernel(NamedTuple):
    platform: str
    attend: Callable[..., jax.Array]
    multiple: int  # of which lengths must be
    takes_windows: bool  # or only whole segments
    tried_on: tuple[str, ...] = ()  # parts of the names of the devices that it has run on


KERNELS = {
    "cudnn": Kernel("gpu", _cudnn, 64, takes_windows=True, tried_on=("H100",)),
    "splash": Kernel("tpu", _splash, 128, takes_windows=False),
}
