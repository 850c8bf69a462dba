"""Everything that defines a model except its trained weights."""

from dataclasses import dataclass, field

import numpy as np
from ml_collections import ConfigDict

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.errors import InputError


@dataclass(frozen=True)
class Blueprint:
    config: ConfigDict
    architecture: Architecture | None = None  # None, like `vocabulary`, without an encoder
    vocabulary: Vocabulary | None = None
    tables: dict[str, np.ndarray] = field(default_factory=dict)  # from Method.fit_tables

    @property
    def encoder(self) -> tuple[Architecture, Vocabulary]:
        if self.architecture is None or self.vocabulary is None:
            raise InputError(f"{self.config.method} needs an encoder: set config.encoder.name")
        return self.architecture, self.vocabulary
