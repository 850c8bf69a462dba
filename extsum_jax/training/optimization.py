"""A method and its config become a train step and a first state."""

import math
from typing import Any

import jax
from ml_collections import ConfigDict

from extsum_jax.methods.base import Method
from extsum_jax.system.devices import data_mesh, fully_sharded, put, replicated
from extsum_jax.training.step import (
    Params,
    TrainState,
    TrainStep,
    build_optimizer,
    learning_schedule,
)


def total_steps(config: ConfigDict, examples: int) -> int:
    steps = config.train.epochs * math.ceil(examples / config.train.batch_size)
    return min(steps, config.train.max_steps or steps)


def start_optimizing(method: Method, params: Params, steps: int) -> tuple[TrainStep, TrainState]:
    settings, mesh = method.config.train, data_mesh()
    schedule = learning_schedule(settings.learning_rate, steps, settings.warmup)
    optimizer = build_optimizer(
        schedule,
        settings.weight_decay,
        settings.clip_norm,
        settings.head_rate_scale,
        settings.optimizer,
    )

    def loss(params: Params, batch: Any, seed: jax.Array) -> jax.Array:
        return method.loss(method.network.apply({"params": params}, batch, seed), batch)

    def shardings(tree: Any) -> Any:
        if method.config.runtime.shard_parameters:
            return fully_sharded(tree, mesh)
        return jax.tree.map(lambda _: replicated(mesh), tree)

    trainable, frozen = trainable_and_frozen(method.config, put(params, shardings(params)))
    placed = shardings(jax.eval_shape(optimizer.init, trainable))
    state = TrainState(trainable, frozen, jax.jit(optimizer.init, out_shardings=placed)(trainable))
    bfloat16_encoder = "encoder" in params and method.dtype == "bfloat16"
    return TrainStep(loss, optimizer, mesh, state, bfloat16_encoder), state


def trainable_and_frozen(config: ConfigDict, params: Params) -> tuple[Params, Params]:
    frozen = {part: params[part] for part in params if part == "encoder" and config.encoder.frozen}
    return {part: params[part] for part in params if part not in frozen}, frozen
