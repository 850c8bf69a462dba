"""Dropout drawn from a hash of each token's identity.

A token keeps its mask wherever it is packed and on however many devices, and a hash costs far less
than `jax.random`'s generator.
"""

import zlib
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp

# One per token, or None to switch dropout off.
Seeds = jax.Array | None


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Mask:
    """Small until `kept` spreads it out."""

    rows: jax.Array  # [..., 1]
    columns: jax.Array  # [..., features]
    rate: float = field(metadata={"static": True})

    @property
    def gain(self) -> float:
        return 1 / (1 - self.rate)

    def kept(self) -> jax.Array:
        """[..., features]"""
        return (self.rows ^ self.columns) * jnp.uint32(0x9E3779B1) >= jnp.uint32(self.rate * 2**32)


def token_seeds(seed: jax.Array | None, serial: jax.Array) -> Seeds:
    """A step's uint32 seed and the tokens' serial numbers: [], [...] -> [...]."""
    return None if seed is None else _mix(_mix(serial) + _mix(seed))


def dropout(values: jax.Array, rate: float, seeds: Seeds, place: tuple[str, ...]) -> jax.Array:
    """values [..., features], seeds [...]. `place` names the spot in the network."""
    if seeds is None or not rate:
        return values
    mask = Mask(_salted(seeds, place)[..., None], _mix(jnp.arange(values.shape[-1]) + 1), rate)
    return jnp.where(mask.kept(), values * mask.gain, 0)


def attention_mask(
    heads: int, rate: float, query_seeds: Seeds, key_seeds: Seeds, place: tuple[str, ...]
) -> Mask | None:
    """Seeds [rows, queries] and [rows, keys] -> a mask of [rows, heads, queries, keys]."""
    if query_seeds is None or key_seeds is None or not rate:
        return None
    queries = _salted(query_seeds[:, None] + jnp.arange(heads, dtype=jnp.uint32)[:, None], place)
    return Mask(queries[..., None], key_seeds[:, None, None], rate)


def _salted(seeds: jax.Array, place: tuple[str, ...]) -> jax.Array:
    return _mix(seeds ^ jnp.uint32(zlib.crc32("/".join(place).encode())))


def _mix(bits: jax.Array) -> jax.Array:
    """MurmurHash3's finalizer."""
    bits = bits.astype(jnp.uint32)
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)
