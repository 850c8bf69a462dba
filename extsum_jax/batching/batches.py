"""What examples and batches are, and how large one batch may be."""

from dataclasses import dataclass

import numpy as np

# One unit of training: a chunk, a sentence or a whole document, depending on the method.
Example = dict[str, np.ndarray]
# What one call of the network takes. Every array is split over devices along its first axis.
Batch = dict[str, np.ndarray]
# A document's place in the corpus, its id and its examples.
PreparedDocument = tuple[int, str, list[Example]]


@dataclass(frozen=True)
class BatchLimits:
    devices: int = 1  # a batch's first axis is a multiple of this
    tokens_per_device: int = 1024  # more than this is split into several batches
    # (rows, length) of a run's first packed batches, which later ones keep to if they can
    shapes: frozenset[tuple[int, int]] = frozenset()
    # The devices that this host feeds, if not all. Others' rows need only have the right shape.
    own_devices: tuple[int, ...] = ()


def padded_size(size: int) -> int:
    """The next of 1, 2, 3, 4, 6, 8, 12, 16, ...: few shapes to compile, at most a third wasted."""
    power = 1 << (size - 1).bit_length()
    return power * 3 // 4 if size <= power * 3 // 4 else power
