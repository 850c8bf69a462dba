"""The peers of gpu_speed.py: BERTSUM with random weights, in bfloat16."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from transformers import AutoModel, ModernBertConfig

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


def modernbert_config(shape: Any, dropout: float, **options: Any) -> ModernBertConfig:
    return ModernBertConfig(
        vocab_size=shape.vocabulary_size,
        hidden_size=shape.width,
        intermediate_size=shape.feed_forward,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        global_attn_every_n_layers=shape.global_every,
        local_attention=2 * shape.window,
        embedding_dropout=dropout,
        mlp_dropout=dropout,
        pad_token_id=0,
        **options,
    )


class TorchBertsum:
    """Each row is one example. Full rows get no mask, which lets SDPA use its fastest kernel."""

    def __init__(self, config: Any, compiled: bool) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.is_bert = config.model_type == "bert"
        with torch.device(self.device):
            self.encoder = AutoModel.from_config(config)
            self.head = torch.nn.Linear(config.hidden_size, 1)
        self.encoder.pooler = None
        self.parameters = [*self.encoder.parameters(), *self.head.parameters()]
        self.optimizer = torch.optim.AdamW(self.parameters, RATE, eps=1e-6, fused=True)
        torch._dynamo.config.recompile_limit = 256  # or later entrants would not be compiled
        if compiled:  # compiled whole, transformers builds a mask, and is slower than uncompiled
            for layer in self.encoder.encoder.layer if self.is_bert else self.encoder.layers:
                layer.compile()

    def train(self, batch: Batch, seed: int) -> torch.Tensor:
        with torch.autocast(self.device, torch.bfloat16):
            states = self._states(batch)
        is_cls = self._tensor((batch["sentence"] >= 0) & (batch["segments"] > 0)).float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            self.head(states.float())[..., 0],
            self._tensor(batch["labels"]),
            is_cls / is_cls.sum(),
            reduction="sum",
        )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()

    def score(self, batches: Sequence[Batch]) -> list[np.ndarray]:
        self.encoder.bfloat16().eval()
        with torch.inference_mode():
            logits = [self.head(self._states(batch).float()) for batch in batches]
        return [each.cpu().numpy() for each in logits]

    def _states(self, batch: Batch) -> torch.Tensor:
        inputs = {"input_ids": batch["tokens"]}
        if self.is_bert:
            inputs["token_type_ids"] = batch["types"].astype(np.int32)
        if not batch["segments"].all():
            inputs["attention_mask"] = batch["segments"] > 0
        tensors = {name: self._tensor(array) for name, array in inputs.items()}
        return self.encoder(**tensors).last_hidden_state

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device, non_blocking=True)
