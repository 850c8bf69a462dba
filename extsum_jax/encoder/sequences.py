"""What passes from layer to layer."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from extsum_jax.encoder.dropout import Seeds

Arrays = Mapping[str, Any]  # a batch, on the devices


class Sequences(NamedTuple):
    """Packed rows. A position attends only to those of its own segment."""

    states: jax.Array  # [rows, length, width]
    segments: jax.Array  # [rows, length]
    seeds: Seeds  # [rows, length]
    columns: jax.Array | None = None  # [rows, length]: where these were, if taken from longer rows

    def at(self, columns: jax.Array) -> "Sequences":
        """Only the given positions of each whole row: columns [rows, chosen]."""
        take = jax.vmap(lambda row, chosen: row[chosen])
        return jax.tree.map(lambda array: take(array, columns), self)._replace(columns=columns)

    def of_own(self, values: jax.Array) -> jax.Array:
        """Those of whole rows' values [rows, length] that lie at these positions."""
        return values if self.columns is None else jnp.take_along_axis(values, self.columns, 1)
