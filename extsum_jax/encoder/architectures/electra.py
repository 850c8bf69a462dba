"""ELECTRA: BERT, whose embeddings may be narrower than its layers."""

from dataclasses import replace
from typing import Any

import jax

from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.architectures import bert
from extsum_jax.encoder.dropout import Seeds
from extsum_jax.encoder.layers import Dense
from extsum_jax.encoder.sequences import Arrays

MODEL_TYPES: tuple[str, ...] = ("electra",)
RENAMES: tuple[tuple[str, str], ...] = ((r"^electra\.", ""),)
PARTS: tuple[str, ...] = ("embeddings.", "embeddings_project.")
adapted = bert.adapted


def architecture(settings: dict[str, Any]) -> Architecture:
    shape = bert.architecture(settings)
    return replace(shape, kind="electra", embedding_width=settings["embedding_size"])


def encode(spec: EncoderSpec, batch: Arrays, seeds: Seeds) -> list[jax.Array]:
    states, width = bert.Embeddings(spec, name="embeddings")(batch, seeds), spec.architecture.width
    if states.shape[-1] != width:
        states = Dense(width, spec.dtype, name="embeddings_project")(states)
    return bert.layers(spec, states, batch, seeds)
