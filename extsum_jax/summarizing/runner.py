"""Runs a network for prediction on every device."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax

from extsum_jax.batching.batches import Batch, BatchLimits
from extsum_jax.system.devices import data_mesh, quick_compiling, replicated, shard_rows

_IN_FLIGHT = 2  # the devices work on one batch while the host reads another


class Runner:
    """Compiles `function(params, batch)` once per shape, whichever parameters it is given."""

    def __init__(self, function: Callable[[Any, Any], Any]) -> None:
        self._mesh = data_mesh()
        whole = replicated(self._mesh)
        self._function = jax.jit(function, out_shardings=whole, compiler_options=quick_compiling())

    def __call__(self, params: Any, batches: Iterable[Batch]) -> Iterator[Any]:
        pending: deque[Any] = deque()
        for batch in batches:
            # One device takes NumPy arrays several times as fast as they can be sharded.
            rows = shard_rows(batch, self._mesh) if self._mesh.size > 1 else batch
            with jax.set_mesh(self._mesh):
                pending.append(self._function(params, rows))
            if len(pending) > _IN_FLIGHT:
                yield jax.device_get(pending.popleft())
        yield from map(jax.device_get, pending)


def prediction_limits() -> BatchLimits:
    """On a CPU, one row's scratch space is small enough for the allocator to keep it mapped."""
    return BatchLimits(jax.device_count(), 512 if jax.default_backend() == "cpu" else 8192)


def rounded_kernels(encoder_params: Any, dtype: str) -> Any:
    """Once, where each product would otherwise round its own."""
    return jax.tree.map_with_path(
        lambda path, array: array.astype(dtype) if path[-1].key == "kernel" else array,
        encoder_params,
    )
