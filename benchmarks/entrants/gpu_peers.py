"""The peers of gpu_speed.py: BERTSUM with random weights, in bfloat16, on rows without padding."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from transformers import BertConfig, BertModel

Batch = Mapping[str, Any]
RATE = 1e-5


class PlainBertsum(nn.Module):
    """Flax's own layers, arranged as in FlaxBertModel, which transformers 5 does not have."""

    shape: Any

    @nn.compact
    def __call__(self, batch: Batch) -> jax.Array:
        """[rows, length]"""
        shape, drop = self.shape, nn.Dropout(0.1, deterministic=False)
        dense = partial(nn.Dense, dtype=jnp.bfloat16)
        normalize = partial(nn.LayerNorm, shape.epsilon, dtype=jnp.bfloat16)
        sizes = {"tokens": shape.vocabulary_size, "types": 2, "positions": shape.positions}
        embedded = sum(nn.Embed(size, shape.width)(batch[name]) for name, size in sizes.items())
        states = drop(normalize()(embedded))
        for _ in range(shape.layers):
            attend = nn.MultiHeadDotProductAttention(shape.heads, jnp.bfloat16, dropout_rate=0.1)
            context = attend(states, mask=batch["segments"][:, None, None] > 0, deterministic=False)
            states = normalize()(states + drop(context))
            hidden = nn.gelu(dense(shape.feed_forward)(states), approximate=False)
            states = normalize()(states + drop(dense(shape.width)(hidden)))
        return nn.Dense(1)(states)[..., 0]


def flax_trainer(shape: Any) -> Callable[[Batch, int], jax.Array]:
    network = PlainBertsum(shape)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(RATE, eps=1e-6))
    blank = np.zeros((1, shape.positions), np.int32)
    sample = dict.fromkeys(("tokens", "types", "positions", "segments"), blank)
    variables = network.init(jax.random.key(0), sample)
    state = variables, optimizer.init(variables)

    @partial(jax.jit, donate_argnums=0)
    def step(state: Any, batch: Batch, seed: int) -> Any:
        def loss_of(variables: Any) -> jax.Array:
            logits = network.apply(variables, batch, rngs={"dropout": jax.random.key(seed)})
            losses = optax.sigmoid_binary_cross_entropy(logits, batch["labels"])
            return losses.mean(where=batch["sentence"] >= 0)

        loss, gradients = jax.value_and_grad(loss_of)(state[0])
        updates, moments = optimizer.update(gradients, state[1], state[0])
        return (optax.apply_updates(state[0], updates), moments), loss

    def take_step(batch: Batch, seed: int) -> jax.Array:
        nonlocal state
        state, loss = step(state, batch, seed)
        return loss

    return take_step


def torch_trainer(
    config: BertConfig, device: str, compiled: bool
) -> Callable[[Batch, int], torch.Tensor]:
    """Full rows need no attention mask, which lets SDPA use its fastest kernel."""
    with torch.device(device):
        bert = BertModel(config, add_pooling_layer=False)
        head = torch.nn.Linear(config.hidden_size, 1)
    parameters = [*bert.parameters(), *head.parameters()]
    optimizer = torch.optim.AdamW(parameters, RATE, eps=1e-6, fused=True)
    if compiled:  # compiled whole, transformers builds a mask, and is slower than uncompiled
        for layer in bert.encoder.layer:
            layer.compile()

    def take_step(batch: Batch, seed: int) -> torch.Tensor:
        tokens, types, labels, sentence = (
            torch.from_numpy(batch[name]).to(device, non_blocking=True)
            for name in ("tokens", "types", "labels", "sentence")
        )
        with torch.autocast(device, torch.bfloat16):
            states = bert(tokens, token_type_ids=types.int()).last_hidden_state
        is_cls = (sentence >= 0).float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            head(states.float())[..., 0], labels, is_cls / is_cls.sum(), reduction="sum"
        )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return take_step
