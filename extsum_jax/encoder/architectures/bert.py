"""BERT. DistilBERT and the RoBERTa family are the same network under other names."""

from typing import Any

import flax.linen as nn
import jax
import numpy as np

from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.dropout import Seeds, dropout
from extsum_jax.encoder.layers import PositionBias, Stack, TransformerLayer
from extsum_jax.encoder.sequences import Arrays, Sequences
from extsum_jax.errors import InputError

MODEL_TYPES: tuple[str, ...] = ("bert", "distilbert", "roberta", "xlm-roberta")
RENAMES: tuple[tuple[str, str], ...] = (
    (r"^(bert|distilbert|roberta)\.", ""),
    (r"^transformer\.", "encoder."),
    (r"q_lin", "self.query"),
    (r"k_lin", "self.key"),
    (r"v_lin", "self.value"),
    (r"out_lin", "output.dense"),
    (r"sa_layer_norm", "attention.output.LayerNorm"),
    (r"ffn\.lin1", "intermediate.dense"),
    (r"ffn\.lin2", "output.dense"),
    (r"output_layer_norm", "output.LayerNorm"),
)
PARTS: tuple[str, ...] = ("embeddings.",)
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}
_POSITIONS = "embeddings.position_embeddings.embedding"


def architecture(settings: dict[str, Any]) -> Architecture:
    settings = {_DISTILBERT_SETTINGS.get(key, key): value for key, value in settings.items()}
    require_usual(settings, hidden_act="gelu", position_embedding_type="absolute")
    # The RoBERTa family numbers its positions from just after the padding token's id.
    unused = settings.get("pad_token_id", 1) + 1 if "roberta" in settings["model_type"] else 0
    return sizes(settings, unused)


def sizes(settings: dict[str, Any], unused_positions: int = 0) -> Architecture:
    """From the settings that most architectures name as BERT does."""
    return Architecture(
        vocabulary_size=settings["vocab_size"],
        width=settings["hidden_size"],
        layers=settings["num_hidden_layers"],
        heads=settings["num_attention_heads"],
        feed_forward=settings["intermediate_size"],
        positions=settings["max_position_embeddings"] - unused_positions,
        epsilon=settings.get("layer_norm_eps", 1e-12),
    )


def require_usual(settings: dict[str, Any], **usual: Any) -> None:
    for key, value in usual.items():
        if settings.get(key, value) != value:
            raise InputError(f"{key}={settings[key]} is not supported; it must be {value}")


def adapted(tensors: dict[str, np.ndarray], shape: Architecture) -> dict[str, np.ndarray]:
    """Without the unused positions, which come first."""
    return {name: x[-shape.positions :] if name == _POSITIONS else x for name, x in tensors.items()}


def encode(spec: EncoderSpec, batch: Arrays, seeds: Seeds) -> list[jax.Array]:
    return layers(spec, Embeddings(spec, name="embeddings")(batch, seeds), batch, seeds)


def layers(
    spec: EncoderSpec,
    embedded: jax.Array,
    batch: Arrays,
    seeds: Seeds,
    position_bias: PositionBias | None = None,
) -> list[jax.Array]:
    def layer(index: int) -> TransformerLayer:
        return TransformerLayer(spec, position_bias, name=str(index))

    stack = Stack(spec.architecture.layers, layer, name="encoder")
    return stack(Sequences(embedded, batch["segments"], seeds), batch.get("slots"))


class Embeddings(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, batch: Arrays, seeds: Seeds) -> jax.Array:
        shape = self.spec.architecture
        width = shape.embedding_width or shape.width
        words = nn.Embed(shape.vocabulary_size, width, name="word_embeddings")
        positions = nn.Embed(shape.positions, width, name="position_embeddings")
        types = nn.Embed(2, width, name="token_type_embeddings")
        total = words(batch["tokens"]) + types(batch["types"]) + positions(batch["positions"])
        states = nn.LayerNorm(shape.epsilon, name="LayerNorm")(total)
        return dropout(states, self.spec.dropout, seeds, self.path)
