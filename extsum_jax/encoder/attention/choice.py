"""A layer's attention, computed in the way that suits its shape and the hardware."""

from collections.abc import Callable
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.attention.dense import dense_attention
from extsum_jax.encoder.attention.kernels import KERNELS, chosen_kernel, fused_attention
from extsum_jax.encoder.attention.reach import Reach, reach_of
from extsum_jax.encoder.attention.tiled import tiled_attention
from extsum_jax.encoder.dropout import attention_mask
from extsum_jax.encoder.sequences import Sequences

_MOST_DENSE_KEYS = 512  # with more, the weights would outgrow the layer's other activations


class Attention(nn.Module):
    spec: EncoderSpec
    window: int = 0  # a query sees this many keys to each side; 0 is its whole segment

    def __call__(
        self, queries: Sequences, keys: Sequences, value: jax.Array, bias: jax.Array | None = None
    ) -> jax.Array:
        """States and `value` are [rows, length, heads, size] -> [rows, queries, heads * size].

        `bias` is added to the logits: [rows, heads, queries, keys].
        """
        # A run initializes before it writes anything, so a refusal then leaves nothing behind.
        kernel = chosen_kernel(self.spec, queries.seeds is not None or self.is_initializing())
        is_whole = queries.columns is None
        if kernel and (not is_whole or (self.window and not KERNELS[kernel].takes_windows)):
            kernel = None
        attend = partial(self._attend, None if self.is_initializing() else kernel, bias)
        reach = reach_of(keys.segments, queries.columns, self.window)
        inputs = (queries.states, queries.seeds), (keys.states, value, keys.seeds), reach
        if is_whole and 0 < 3 * self.window < value.shape[1]:
            context = _in_blocks(attend, *inputs, self.window)
        else:
            context = attend(*inputs)
        return context.reshape(*context.shape[:2], -1)

    @nn.nowrap
    def _attend(
        self, kernel: str | None, bias: jax.Array | None, queries: Any, keys: Any, reach: Reach
    ) -> jax.Array:
        (query, query_seeds), (key, value, key_seeds) = queries, keys
        vectors = query.swapaxes(1, 2), key.swapaxes(1, 2), value.swapaxes(1, 2)
        dtype, rate = self.spec.dtype, self.spec.attention_dropout
        mask = attention_mask(query.shape[2], rate, query_seeds, key_seeds, self.path[:-1])
        if kernel:
            context = fused_attention(*vectors, reach, dtype, kernel)
        elif bias is None and key.shape[1] > _MOST_DENSE_KEYS:
            context = tiled_attention(*vectors, reach, mask, dtype)
        else:
            context = dense_attention(*vectors, reach, bias, mask, dtype)
        return context.swapaxes(1, 2)


def _in_blocks(
    attend: Callable[..., jax.Array], queries: Any, keys: Any, reach: Reach, window: int
) -> jax.Array:
    """Each `window` queries become a short row, with the keys of their block and its neighbours.

    That makes local attention's cost linear. All arrays are [rows, length, ...].
    """
    rows, length = reach.first.shape
    blocks = -(-length // window)

    def spread(margin: int, array: jax.Array) -> jax.Array:  # -> [rows * blocks, columns, ...]
        padding = margin * window, (blocks + margin) * window - length
        array = jnp.pad(array, [(0, 0), padding] + [(0, 0)] * (array.ndim - 2))
        array = array.reshape(rows, -1, window, *array.shape[2:])
        array = jnp.concatenate([array[:, i : i + blocks] for i in range(2 * margin + 1)], axis=2)
        return array.reshape(rows * blocks, *array.shape[2:])

    origin = (jnp.arange(length) // window - 1) * window  # the column of each query's first key
    queries, reach = jax.tree.map(
        partial(spread, 0), (queries, Reach(reach.first - origin, reach.last - origin))
    )
    context = attend(queries, jax.tree.map(partial(spread, 1), keys), reach)
    return context.reshape(rows, -1, *context.shape[2:])[:, :length]
