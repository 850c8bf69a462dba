"""The supported architectures. A new one is a file with the names of `Design`, and a line here."""

from typing import Any, Protocol

import jax
import numpy as np

from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.architectures import bert, electra, modernbert, mpnet
from extsum_jax.encoder.dropout import Seeds
from extsum_jax.encoder.sequences import Arrays


class Design(Protocol):
    MODEL_TYPES: tuple[str, ...]  # as in config.json
    RENAMES: tuple[tuple[str, str], ...]  # applied in order, they turn tensors' names into ours
    PARTS: tuple[str, ...]  # how the names begin of the tensors that it uses outside the layers

    def architecture(self, settings: dict[str, Any]) -> Architecture:
        """From config.json. A variant that `encode` would get wrong raises InputError."""

    def adapted(self, tensors: dict[str, np.ndarray], shape: Architecture) -> dict[str, np.ndarray]:
        """The renamed tensors, cut or split as `encode` needs them."""

    def encode(self, spec: EncoderSpec, batch: Arrays, seeds: Seeds) -> list[jax.Array]:
        """Every layer's output, at the batch's `slots` if it has them. It makes Flax modules."""


ARCHITECTURES: dict[str, Design] = {
    "bert": bert,
    "electra": electra,
    "modernbert": modernbert,
    "mpnet": mpnet,
}
MODEL_TYPES = {name: kind for kind, design in ARCHITECTURES.items() for name in design.MODEL_TYPES}
