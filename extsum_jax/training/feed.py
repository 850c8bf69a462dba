"""Each step's examples are read and packed while the devices work on earlier steps."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from extsum_jax.batching.layout import Batch, Example, Layout
from extsum_jax.methods.base import Method

Step = tuple[list[Example], list[Batch]]
WARM_UP_STEPS = 20  # their shapes are the ones that a run compiles
_STEPS_AHEAD = 8  # enough to cover the start of an epoch


def packed_ahead(
    method: Method, stream: Iterator[list[Example]], layout: Layout
) -> Generator[Step, None, None]:
    """`stream` must be endless. Closing the result ends its thread."""

    def make() -> Step:
        examples = next(stream)
        return examples, method.batches(examples, layout)

    with ThreadPoolExecutor(1) as thread:
        pending = deque(thread.submit(make) for _ in range(_STEPS_AHEAD))
        while True:
            pending.append(thread.submit(make))
            yield pending.popleft().result()
