"""The shape of a BERT encoder, and the choices about how it runs."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Architecture:
    """Every supported encoder is stored as a plain BERT. The defaults are BERT-base's."""

    vocabulary_size: int = 30522
    width: int = 768
    layers: int = 12
    heads: int = 12
    feed_forward: int = 3072
    positions: int = 512
    epsilon: float = 1e-12


@dataclass(frozen=True)
class EncoderSpec:
    architecture: Architecture
    dtype: Any = "float32"  # of matrix products' inputs and, on accelerators, of their results
    backend: str = "packed"
    dropout: float = 0.1
    attention_dropout: float = 0.1
    rematerialize: bool = False
    attention: str = "plain"  # or the kernel to train with; prediction is always plain
