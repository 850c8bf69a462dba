"""An encoder of any architecture over packed rows."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.architectures.catalog import ARCHITECTURES
from extsum_jax.encoder.dropout import token_seeds
from extsum_jax.encoder.sequences import Arrays, Sequences
from extsum_jax.encoder.wrapper import flax_bert_states

BACKENDS = ("packed", "transformers")


class Encoder(nn.Module):
    spec: EncoderSpec
    averaged_layers: int = 1  # the output is the mean of this many last layers

    def __call__(self, batch: Arrays, seed: jax.Array | None) -> jax.Array:
        """A packed batch -> [rows, length, width]; with `slots` in it, [rows, slots, width]."""
        if self.is_initializing() or not self.spec.rematerialize:
            return self._encode(batch, seed)

        # Each device takes its rows one at a time, and recomputes them in the backward pass.
        devices = max(1, jax.sharding.get_abstract_mesh().size)
        in_turn = jax.tree.map(
            lambda array: array.reshape(devices, -1, *array.shape[1:]).swapaxes(0, 1), dict(batch)
        )
        encode = nn.remat(lambda self, _, rows: (None, self._encode(rows, seed)), prevent_cse=False)
        _, states = nn.scan(encode, variable_broadcast="params")(self, None, in_turn)
        return states.swapaxes(0, 1).reshape(-1, *states.shape[2:])

    @nn.compact
    def _encode(self, batch: Arrays, seed: jax.Array | None) -> jax.Array:
        batch = {"types": jnp.zeros_like(batch["tokens"]), **batch}
        if self.spec.backend == "transformers" and not self.is_initializing():
            layers = flax_bert_states(self.spec, self.variables["params"], batch, seed)
            sequences = Sequences(_mean(layers[-self.averaged_layers :]), batch["segments"], None)
            return (sequences.at(batch["slots"]) if "slots" in batch else sequences).states
        seeds = token_seeds(seed, batch["serial"])
        layers = ARCHITECTURES[self.spec.architecture.kind].encode(self.spec, batch, seeds)
        return _mean(layers[-self.averaged_layers :])


def _mean(layers: list[jax.Array]) -> jax.Array:
    return sum(layers[1:], layers[0]) / len(layers)
