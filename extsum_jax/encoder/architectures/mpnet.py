"""MPNet: BERT, with a bias for the distance between two tokens that all layers share."""

from dataclasses import replace
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.architectures import bert
from extsum_jax.encoder.dropout import Seeds
from extsum_jax.encoder.sequences import Arrays, Sequences

MODEL_TYPES: tuple[str, ...] = ("mpnet",)
RENAMES: tuple[tuple[str, str], ...] = (
    (r"^mpnet\.", ""),
    (r"attn\.q\.", "self.query."),
    (r"attn\.k\.", "self.key."),
    (r"attn\.v\.", "self.value."),
    (r"attn\.o\.", "output.dense."),
    (r"attention\.LayerNorm", "attention.output.LayerNorm"),
    (r"encoder\.relative_attention_bias", "distance_embeddings"),
)
PARTS: tuple[str, ...] = ("embeddings.", "distance_embeddings.")
adapted = bert.adapted
_BUCKETS, _FARTHEST = 32, 128  # greater distances share the last bucket


def architecture(settings: dict[str, Any]) -> Architecture:
    bert.require_usual(settings, hidden_act="gelu", relative_attention_num_buckets=_BUCKETS)
    shape = bert.sizes(settings, unused_positions=2)
    return replace(shape, kind="mpnet", distance_buckets=_BUCKETS)


def encode(spec: EncoderSpec, batch: Arrays, seeds: Seeds) -> list[jax.Array]:
    shape, positions = spec.architecture, batch["positions"]
    embed = nn.Embed(shape.distance_buckets, shape.heads, name="distance_embeddings")
    by_distance = embed(_buckets(np.arange(-_FARTHEST, _FARTHEST + 1))).T

    def position_bias(queries: Sequences, keys: Sequences) -> jax.Array:
        ahead = positions[:, None] - queries.of_own(positions)[:, :, None]
        return by_distance[:, jnp.clip(ahead, -_FARTHEST, _FARTHEST) + _FARTHEST].swapaxes(0, 1)

    embedded = bert.Embeddings(spec, name="embeddings")(batch, seeds)
    return bert.layers(spec, embedded, batch, seeds, position_bias)


def _buckets(ahead: np.ndarray) -> np.ndarray:
    """Half are for each direction: one for each short distance, then two for each doubling."""
    distance, exact = np.abs(ahead), _BUCKETS // 4
    far = exact + np.floor(2 * np.log2(np.maximum(distance, exact) / exact)).astype(int)
    return np.minimum(np.minimum(distance, far), 2 * exact - 1) + 2 * exact * (ahead > 0)
