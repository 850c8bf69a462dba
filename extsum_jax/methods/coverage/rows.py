"""Whole documents laid end to end in rows of a few fixed sizes.

An array's name starts with the axis it runs along. The last slot of every axis is padding, and
padding points only at padding, so a document's outputs do not depend on its neighbours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extsum_jax.batching.batches import Batch, BatchLimits, Example

# Words of a row's capacity for each slot of an axis, so one number fixes the row's whole shape.
_WORDS_PER_SLOT = {"word": 1, "bigram": 4 / 3, "unigram": 4, "sentence": 16, "document": 128}
_POINTS_INTO = {
    "word_unigram": "unigram",
    "word_bigram": "bigram",
    "word_sentence": "sentence",
    "bigram_pair": "unigram",
    "unigram_document": "document",
    "bigram_document": "document",
    "sentence_document": "document",
}
_SMALLEST_ROW = 4096
_OPEN_BATCHES = 8  # looking for room in all earlier ones would take quadratic time


class Placement(NamedTuple):
    """Where in a batch an example lies."""

    example: int
    row: int
    slots: dict[str, slice]  # by axis


def pack_documents(
    examples: Sequence[Example], limits: BatchLimits
) -> list[tuple[Batch, list[Placement]]]:
    """Batches of one row per device. A document longer than the limits allow gets a longer row."""
    sizes = [_sizes(example) for example in examples]
    needs = np.array(
        [[size[axis] * per for axis, per in _WORDS_PER_SLOT.items()] for size in sizes]
    )
    padding = np.array(list(_WORDS_PER_SLOT.values()))
    groups: list[tuple[list[list[int]], np.ndarray]] = []
    for index in sorted(range(len(examples)), key=lambda index: -needs[index].max()):
        for rows, loads in groups[-_OPEN_BATCHES:]:
            row = loads.max(1).argmin()
            if not rows[row] or (loads[row] + needs[index]).max() <= limits.tokens_per_device:
                break
        else:
            rows, row = [[] for _ in range(limits.devices)], 0
            loads = np.tile(padding, (limits.devices, 1))
            groups.append((rows, loads))
        rows[row].append(index)
        loads[row] += needs[index]
    return [_fill(examples, sizes, rows, _capacity(loads.max())) for rows, loads in groups]


def serial_numbers(example: int, count: int) -> np.ndarray:
    """Numbers for an example's items that differ from those of the step's others: [count]."""
    return (example * 1_000_003 + np.arange(count)).astype(np.int32)


def _capacity(load: float) -> int:
    """A power of two: compiling a shape costs as much as a hundred rows do."""
    return max(1 << int(np.ceil(np.log2(load))), _SMALLEST_ROW)


def _sizes(example: Example) -> dict[str, int]:
    sizes = {axis: len(example[f"{axis}_features"]) for axis in ("unigram", "bigram", "sentence")}
    return sizes | {"word": len(example["word_unigram"]), "document": 1}


def _fill(
    examples: Sequence[Example], sizes: list[dict[str, int]], rows: list[list[int]], capacity: int
) -> tuple[Batch, list[Placement]]:
    slots = {axis: round(capacity / per) for axis, per in _WORDS_PER_SLOT.items()}
    batch: Batch = {}
    places = []
    for row, members in enumerate(rows):
        used = dict.fromkeys(slots, 0)
        for index in members:
            size = sizes[index]
            place = {axis: slice(used[axis], used[axis] + size[axis]) for axis in slots}
            owners = {
                f"{axis}_document": np.zeros(size[axis], np.int32)
                for axis in ("unigram", "bigram", "sentence")
            }
            # Dropout draws on these, so that it does not depend on where an example is packed.
            serials = {
                f"{axis}_serial": serial_numbers(index, size[axis])
                for axis in ("sentence", "document")
            }
            arrays = {
                **examples[index],
                **owners,
                **serials,
                "document_real": np.ones(1, np.float32),
            }
            for name, values in arrays.items():
                axis, target = name.split("_")[0], _POINTS_INTO.get(name)
                if name not in batch:
                    shape = (len(rows), slots[axis], *values.shape[1:])
                    batch[name] = np.full(shape, slots[target] - 1 if target else 0, values.dtype)
                batch[name][row, place[axis]] = values + used[target] if target else values
            used = {axis: place[axis].stop for axis in slots}
            places.append(Placement(index, row, place))
    return batch, places
