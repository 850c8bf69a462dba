"""A method of your own: BERTSUM with a hidden layer in its head. See docs/extending.md.

extsum train --config examples/mlp_head.py --workdir runs/mlp
extsum summarize paper.pdf --model runs/mlp --method examples/mlp_head.py:MlpBertsum
"""

from typing import Any

import flax.linen as nn
import jax
from ml_collections import ConfigDict

from extsum_jax import load_config
from extsum_jax.encoder.sequences import Sequences
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.blueprint import Blueprint


class MlpHead(nn.Module):
    width: int

    @nn.compact
    def __call__(self, sentences: Sequences) -> jax.Array:
        """states [rows, sentences, hidden] -> logits [rows, sentences]"""
        return nn.Dense(1)(nn.gelu(nn.Dense(self.width)(sentences.states)))[..., 0]


class MlpBertsum(Bertsum):
    @staticmethod
    def configure(config: ConfigDict) -> None:
        Bertsum.configure(config)
        config.head.width = 64  # of the head's hidden layer

    def __init__(self, blueprint: Blueprint, dtype: Any) -> None:
        super().__init__(blueprint, dtype)
        self.network = self.network.clone(head=MlpHead(self.config.head.width))


def get_config() -> ConfigDict:
    config = load_config("quickstart")
    config.method = "mlp_head:MlpBertsum"
    return config
