"""The shape of an encoder, and the choices about how it runs."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Architecture:
    """The defaults are BERT-base's."""

    vocabulary_size: int = 30522
    width: int = 768
    layers: int = 12
    heads: int = 12
    feed_forward: int = 3072
    positions: int = 512
    epsilon: float = 1e-12
    kind: str = "bert"  # its name in architectures/catalog.py
    embedding_width: int = 0  # if the embeddings are narrower than the layers, as ELECTRA's may be
    distance_buckets: int = 0  # of MPNet's position bias
    # ModernBERT's: every nth layer is global, and the rest see `window` tokens to each side.
    global_every: int = 1
    window: int = 0
    global_rotary_base: float = 0.0
    local_rotary_base: float = 0.0

    def window_of(self, layer: int) -> int:
        """0 for a global layer."""
        return self.window if layer % self.global_every else 0


@dataclass(frozen=True)
class EncoderSpec:
    architecture: Architecture
    dtype: Any = "float32"  # of matrix products' inputs and, on accelerators, of their results
    backend: str = "packed"
    dropout: float = 0.1
    attention_dropout: float = 0.1
    rematerialize: bool = False
    attention: str = "plain"  # or "auto", or the kernel to train with
