"""One optimizer step: gradients are summed over the step's batches, then applied."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh

from extsum_jax.batching.batches import Batch
from extsum_jax.system.devices import quick_compiling, replicated, shard_rows

Params = dict[str, Any]
# (params, batch, dropout seed) -> the sum of the losses of the batch's examples
Loss = Callable[[Params, Any, jax.Array], jax.Array]


class TrainState(NamedTuple):
    trainable: Params
    frozen: Params  # gets neither gradients nor optimizer state
    optimizer: Any

    @property
    def params(self) -> Params:
        return self.trainable | self.frozen


def learning_schedule(peak: float, steps: int, warmup: float) -> optax.Schedule:
    """A linear rise over the `warmup` share of the steps, then a linear fall; never quite zero."""
    rising = max(1, round(steps * warmup))
    return lambda step: (
        peak * jnp.minimum((step + 1) / rising, (steps - step) / (steps - rising + 1))
    )


def build_optimizer(
    schedule: optax.Schedule,
    weight_decay: float,
    clip_norm: float,
    head_rate_scale: float,
    kind: str = "adamw",
) -> optax.GradientTransformation:
    return optax.chain(
        optax.clip_by_global_norm(clip_norm) if clip_norm else optax.identity(),
        OPTIMIZERS[kind](schedule, weight_decay),
        optax.masked(optax.scale(head_rate_scale), lambda params: {k: k == "head" for k in params}),
    )


def adamw(schedule: optax.Schedule, weight_decay: float) -> optax.GradientTransformation:
    def matrices(params: Params) -> Params:  # biases and LayerNorm scales do not decay
        return jax.tree.map(lambda array: array.ndim > 1, params)

    return optax.adamw(schedule, eps=1e-6, weight_decay=weight_decay, mask=matrices)


def muon(schedule: optax.Schedule, weight_decay: float) -> optax.GradientTransformation:
    """Muon for hidden matrices, scaled to share a rate with the Adam that takes all else."""

    def axes(array: jax.Array) -> Any:  # thin ones are outputs, and tall ones embedding tables
        hidden = array.ndim == 2 and min(array.shape) > 8 and max(array.shape) < 5000
        return optax.contrib.MuonDimensionNumbers() if hidden else None

    return optax.contrib.muon(
        schedule,
        weight_decay=weight_decay,
        consistent_rms=0.2,
        muon_weight_dimension_numbers=lambda params: jax.tree.map(axes, params),
    )


OPTIMIZERS = {"adamw": adamw, "muon": muon}


class TrainStep:
    """Gradients and new states are sharded as the arrays of `like` are."""

    def __init__(
        self,
        loss: Loss,
        optimizer: optax.GradientTransformation,
        mesh: Mesh,
        like: TrainState,
        bfloat16_encoder: bool,
    ) -> None:
        self._mesh = mesh
        self._sums: tuple[jax.Array, Params] | None = None  # of losses and of gradients
        whole = replicated(mesh)

        def zeros(params: Params) -> tuple[jax.Array, Params]:
            return jnp.zeros(()), jax.tree.map(jnp.zeros_like, params)

        def terms(trainable: Params, frozen: Params, batch: Any, seed: Any) -> Any:
            def gathered_loss(params: Params) -> jax.Array:
                # Sharded parameters are gathered for use; otherwise XLA may split the features.
                return loss(jax.lax.with_sharding_constraint(params | frozen, whole), batch, seed)

            return jax.value_and_grad(gathered_loss)(trainable)

        def accumulate(sums: Any, *inputs: Any) -> Any:
            return jax.tree.map(jnp.add, sums, terms(*inputs))

        def apply(sums: Any, trainable: Params, optimizer_state: Any, examples: jax.Array) -> Any:
            mean_loss, gradients = jax.tree.map(lambda total: total / examples, sums)
            updates, optimizer_state = optimizer.update(gradients, optimizer_state, trainable)
            trainable = optax.apply_updates(trainable, updates)
            metrics = {"loss": mean_loss, "gradient_norm": optax.tree.norm(gradients)}
            return zeros(trainable), trainable, optimizer_state, metrics

        def at_once(trainable: Params, optimizer_state: Any, examples: Any, *inputs: Any) -> Any:
            return apply(terms(trainable, *inputs), trainable, optimizer_state, examples)[1:]

        shardings = jax.tree.map(lambda array: array.sharding, like)
        summed = whole, shardings.trainable
        applied = summed, shardings.trainable, shardings.optimizer, whole
        jit = partial(jax.jit, compiler_options={} if bfloat16_encoder else quick_compiling())
        self._zeros = jit(zeros, out_shardings=summed)
        self._accumulate = jit(accumulate, out_shardings=summed, donate_argnums=0)
        self._apply = jit(apply, out_shardings=applied, donate_argnums=(0, 1, 2))
        self._at_once = jit(at_once, out_shardings=applied[1:], donate_argnums=(0, 1))
        # One program spares the sums' memory, but compiles the optimizer for each shape.
        self._joins_programs = bfloat16_encoder and jax.default_backend() != "cpu"

    def __call__(
        self, state: TrainState, batches: Sequence[Batch], examples: int, seed: int
    ) -> tuple[TrainState, dict[str, jax.Array]]:
        """Consumes `state`. The metrics stay on the device until someone reads them."""
        trainable, frozen, optimizer_state = state
        with jax.set_mesh(self._mesh):
            if self._joins_programs and len(batches) == 1:
                inputs = frozen, shard_rows(batches[0], self._mesh), np.uint32(seed)
                trainable, optimizer_state, metrics = self._at_once(
                    trainable, optimizer_state, np.float32(examples), *inputs
                )
                return TrainState(trainable, frozen, optimizer_state), metrics
            sums = self._sums or self._zeros(trainable)
            for batch in batches:
                rows = shard_rows(batch, self._mesh)
                sums = self._accumulate(sums, trainable, frozen, rows, np.uint32(seed))
                if jax.default_backend() == "cpu":  # queued batches would each take scratch space
                    jax.block_until_ready(sums)
            self._sums, trainable, optimizer_state, metrics = self._apply(
                sums, trainable, optimizer_state, np.float32(examples)
            )
        return TrainState(trainable, frozen, optimizer_state), metrics
