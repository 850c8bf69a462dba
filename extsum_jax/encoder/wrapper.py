"""The `transformers` backend: FlaxBertModel, run on the packed encoder's parameters."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.errors import InputError


def bert_config(spec: EncoderSpec, **options: Any) -> Any:
    """transformers' BertConfig for this shape and dropout."""
    from transformers import BertConfig

    shape = spec.architecture
    return BertConfig(
        vocab_size=shape.vocabulary_size,
        hidden_size=shape.width,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        intermediate_size=shape.feed_forward,
        max_position_embeddings=shape.positions,
        layer_norm_eps=shape.epsilon,
        hidden_dropout_prob=spec.dropout,
        attention_probs_dropout_prob=spec.attention_dropout,
        **options,
    )


def flax_bert(spec: EncoderSpec) -> Any:
    """A FlaxBertModel of this shape, holding no weights."""
    try:
        from transformers import FlaxBertModel
    except ImportError as error:
        raise InputError(
            'encoder.backend = "transformers" needs FlaxBertModel, which transformers 5 removed. '
            'Install transformers==4.57.6, or use encoder.backend = "packed", which runs the same '
            "weights faster."
        ) from error
    return FlaxBertModel(
        bert_config(spec), dtype=jnp.dtype(spec.dtype), add_pooling_layer=False, _do_init=False
    )


def flax_bert_states(
    spec: EncoderSpec, params: Any, batch: Mapping[str, Any], seed: jax.Array | None
) -> list[jax.Array]:
    """Every layer's output, [rows, length, width] each, for a batch with one example per row."""
    key = None if seed is None else jax.random.fold_in(jax.random.key(seed), batch["serial"][0, 0])
    outputs = flax_bert(spec)(
        batch["tokens"],
        attention_mask=batch["segments"] > 0,
        token_type_ids=batch["types"],
        position_ids=batch["positions"],
        params=params,
        dropout_rng=key,
        train=seed is not None,
        output_hidden_states=True,
    )
    return [states.astype(jnp.float32) for states in outputs.hidden_states[1:]]
