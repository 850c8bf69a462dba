"""Which keys a query sees. Examples are contiguous, so it is always one run of columns."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

HIDDEN = -1e30  # the logit of a key out of reach


class Reach(NamedTuple):
    first: jax.Array  # [rows, queries]
    last: jax.Array  # [rows, queries], inclusive

    def visible(self, keys: int, start: jax.Array | int = 0) -> jax.Array:
        """Over `keys` columns from `start`: [rows, 1, queries, keys]."""
        columns = start + jnp.arange(keys)
        return (self.first[:, None, :, None] <= columns) & (columns <= self.last[:, None, :, None])


def reach_of(segments: jax.Array, columns: jax.Array | None = None, window: int = 0) -> Reach:
    """Of the queries at `columns` [rows, queries], or at all columns of segments [rows, length].

    A query sees its own segment, up to `window` columns away unless that is 0. Padding sees itself.
    """
    own = jnp.broadcast_to(jnp.arange(segments.shape[1]), segments.shape)
    starts = (segments != jnp.roll(segments, 1, 1)) | (segments == 0)
    first = jax.lax.cummax(jnp.where(starts, own, 0), 1)
    last = jax.lax.cummin(jnp.where(jnp.roll(starts, -1, 1), own, own[:, -1:]), 1, reverse=True)
    if window:
        first, last = jnp.maximum(first, own - window), jnp.minimum(last, own + window)
    if columns is None:
        return Reach(first, last)
    return Reach(jnp.take_along_axis(first, columns, 1), jnp.take_along_axis(last, columns, 1))
