"""Each step's examples are read and packed while the devices work on earlier steps."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
from jax.experimental.multihost_utils import process_allgather

from extsum_jax.batching.batches import Batch, BatchLimits, Example
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.methods.base import Method

Step = tuple[list[Example], list[Batch]]
WARM_UP_STEPS = 20  # later steps keep to the shapes of these
_STEPS_AHEAD = 8  # enough to cover the start of an epoch
_BERT_BASE = Architecture()


def training_limits(tokens_per_device: int = 0, encoder: Architecture | None = None) -> BatchLimits:
    return BatchLimits(
        jax.device_count(), tokens_per_device or _fitting_tokens(encoder or _BERT_BASE)
    )


def packed_ahead(
    method: Method, stream: Iterator[list[Example]], limits: BatchLimits
) -> Generator[Step, None, None]:
    """Closing the result ends its thread."""

    def make() -> Step | None:
        examples = next(stream, None)
        return None if examples is None else (examples, method.batches(examples, limits))

    thread = ThreadPoolExecutor(1)
    try:
        pending = deque(thread.submit(make) for _ in range(_STEPS_AHEAD))
        while step := pending.popleft().result():
            pending.append(thread.submit(make))
            yield step
    finally:
        thread.shutdown(cancel_futures=True)


def _fitting_tokens(encoder: Architecture) -> int:
    """What fits a CPU's cache, or, with BERT-base, a 16 GB accelerator. Larger GPUs get more."""
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        return 1024
    larger = encoder.layers * encoder.width > _BERT_BASE.layers * _BERT_BASE.width
    if device.platform != "gpu" or larger:
        return 8192
    # JAX may use 12 of 16 GB. All hosts must pack alike, so the smallest GPU decides.
    own = (device.memory_stats() or {}).get("bytes_limit", 0) // (12 << 30)
    shares = max(1, int(process_allgather(np.array(own)).min()))
    return 8192 << (shares.bit_length() - 1)
