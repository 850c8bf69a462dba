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

    def operations(self, tokens: int, last_queries: int) -> int:
        """Of one example's matrix products, forward. The last layer may have fewer queries."""
        feed_forward = self.feed_forward * (3 if self.kind == "modernbert" else 2)  # its gate
        total = self.layers * tokens * 2 * self.width  # keys and values
        for layer in range(self.layers):
            keys = min(tokens, 2 * self.window + 1) if self.window_of(layer) else tokens
            queries = last_queries if layer == self.layers - 1 else tokens
            total += queries * (2 * self.width + 2 * keys + feed_forward)
        return 2 * self.width * total


@dataclass(frozen=True)
class EncoderSpec:
    architecture: Architecture
    dtype: Any = "float32"  # of matrix products' inputs and, on accelerators, of their results
    backend: str = "packed"
    dropout: float = 0.1
    attention_dropout: float = 0.1
    rematerialize: bool = False
    attention: str = "plain"  # or "auto", or the kernel to train with
