"""BERT over packed rows."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.dropout import Seeds, dropout, token_seeds
from extsum_jax.encoder.layers import Sequences, TransformerLayer
from extsum_jax.encoder.wrapper import flax_bert_states

BACKENDS = ("packed", "transformers")
Arrays = Mapping[str, Any]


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
        embedded = _Embeddings(self.spec, name="embeddings")(batch, seeds)
        layers = _Stack(self.spec, name="encoder")(
            Sequences(embedded, batch["segments"], seeds), batch.get("slots")
        )
        return _mean(layers[-self.averaged_layers :])


def _mean(layers: list[jax.Array]) -> jax.Array:
    return sum(layers[1:], layers[0]) / len(layers)


class _Embeddings(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, batch: Arrays, seeds: Seeds) -> jax.Array:
        shape = self.spec.architecture
        words = nn.Embed(shape.vocabulary_size, shape.width, name="word_embeddings")
        positions = nn.Embed(shape.positions, shape.width, name="position_embeddings")
        types = nn.Embed(2, shape.width, name="token_type_embeddings")
        total = words(batch["tokens"]) + types(batch["types"]) + positions(batch["positions"])
        states = nn.LayerNorm(shape.epsilon, name="LayerNorm")(total)
        return dropout(states, self.spec.dropout, seeds, self.path)


class _Stack(nn.Module):
    """Exists only because FlaxBertModel nests its layers as encoder/layer/0."""

    spec: EncoderSpec

    @nn.compact
    def __call__(self, sequences: Sequences, slots: jax.Array | None) -> list[jax.Array]:
        return _Layers(self.spec, name="layer")(sequences, slots)


class _Layers(nn.Module):
    spec: EncoderSpec

    @nn.compact
    def __call__(self, sequences: Sequences, slots: jax.Array | None) -> list[jax.Array]:
        """Every layer's output, at `slots` if given. The last layer is computed only there."""
        outputs = []
        for index in range(self.spec.architecture.layers):
            last = index == self.spec.architecture.layers - 1
            queries = sequences.at(slots) if last and slots is not None else sequences
            sequences = TransformerLayer(self.spec, name=str(index))(queries, sequences)
            outputs.append((sequences if last or slots is None else sequences.at(slots)).states)
        return outputs
