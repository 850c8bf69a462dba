"""Whole documents laid end to end in rows of a few fixed sizes.

An array's name starts with the axis it runs along. The last slot of every axis is padding, and
padding points only at padding, so a document's outputs do not depend on its neighbours.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extsum_jax.batching.batches import Batch, BatchLimits, Example, padded_size

# Words of a row's capacity for each slot of an axis, so one number fixes the row's whole shape.
_WORDS_PER_SLOT = {"word": 1, "bigram": 4 / 3, "unigram": 4, "sentence": 16, "document": 128}
_AXES, _RATES = list(_WORDS_PER_SLOT), np.array(list(_WORDS_PER_SLOT.values()))
_POINTS_INTO = {
    "word_unigram": "unigram",
    "word_bigram": "bigram",
    "word_sentence": "sentence",
    "bigram_pair": "unigram",
    "unigram_document": "document",
    "bigram_document": "document",
    "sentence_document": "document",
}
_SMALLEST_ROW, _LONGEST_COMMON_ROW = 4096, 65_536
_OPEN_BATCHES = 32  # looking for room in all earlier ones would take quadratic time


class Placement(NamedTuple):
    """Where in a batch an example lies."""

    example: int
    row: int
    slots: dict[str, slice]  # by axis


def pack_documents(
    examples: Sequence[Example], limits: BatchLimits
) -> list[tuple[Batch, list[Placement]]]:
    """Batches of one row per device. A document longer than the limits allow gets a longer row."""
    sizes = np.array([_sizes(example) for example in examples]).reshape(-1, len(_AXES))
    needs = sizes * _RATES
    groups: list[list[list[int]]] = []  # the examples in each row of each batch
    room = np.zeros((len(examples), limits.devices, len(_AXES)))  # left in each, in words
    for index in np.argsort(-needs.max(1), kind="stable").tolist():
        oldest = max(len(groups) - _OPEN_BATCHES, 0)
        spare = (room[oldest : len(groups)] - needs[index]).min(2)  # [open batches, rows]
        fitting = np.flatnonzero(spare.max(1) >= 0)
        if len(fitting):
            group, row = oldest + fitting[0], spare[fitting[0]].argmax()
        else:
            group, row = len(groups), 0
            groups.append([[] for _ in range(limits.devices)])
            shared = min(_capacity((needs[index] + _RATES).max()), _LONGEST_COMMON_ROW)
            room[group] = max(shared, limits.tokens_per_device) - _RATES
        groups[group][row].append(index)
        room[group, row] -= needs[index]
    return [_fill(examples, sizes, rows) for rows in groups]


def serial_numbers(example: int | np.ndarray, count: int) -> np.ndarray:
    """Numbers for an example's items that differ from those of the step's others: [count]."""
    return (example * 1_000_003 + np.arange(count)).astype(np.int32)


def _capacity(load: float) -> int:
    """A power of two: compiling a shape costs as much as a hundred rows do."""
    return max(1 << math.ceil(math.log2(load)), _SMALLEST_ROW)


def _slots(needed: np.ndarray) -> list[int]:
    """A row's shape, given the slots that it needs along each axis: [axes]."""
    capacity = _capacity((needed * _RATES).max())
    if capacity <= _LONGEST_COMMON_ROW:
        return [round(capacity / rate) for rate in _RATES]
    # In a book's proportions, a chat's many short sentences would need many times its words.
    return [padded_size(max(int(count), _SMALLEST_ROW)) for count in needed]


def _sizes(example: Example) -> list[int]:
    """Along each axis, in the order of `_AXES`."""
    counted = ("word_unigram", "bigram_features", "unigram_features", "sentence_features")
    return [*(len(example[name]) for name in counted), 1]


def _fill(
    examples: Sequence[Example], sizes: np.ndarray, rows: list[list[int]]
) -> tuple[Batch, list[Placement]]:
    needed = np.max([sizes[members].sum(0) for members in rows], axis=0) + 1
    slots = dict(zip(_AXES, _slots(needed), strict=True))
    batch: Batch = {}
    places = []
    for row, members in enumerate(filter(None, rows)):
        ends = sizes[members].cumsum(0)
        starts = ends - sizes[members]
        for index, first, last in zip(members, starts.tolist(), ends.tolist(), strict=True):
            own = dict(zip(_AXES, map(slice, first, last), strict=True))
            places.append(Placement(index, row, own))
        for name, values in _joined(examples, members, sizes[members], starts).items():
            axis, target = name.split("_")[0], _POINTS_INTO.get(name)
            if name not in batch:
                shape = (len(rows), slots[axis], *values.shape[1:])
                batch[name] = np.full(shape, slots[target] - 1 if target else 0, values.dtype)
            batch[name][row, : len(values)] = values
    return batch, places


def _joined(
    examples: Sequence[Example], members: list[int], sizes: np.ndarray, starts: np.ndarray
) -> Example:
    """The members as one example. sizes, starts: [members, axes]"""
    start = dict(zip(_AXES, starts.T.astype(np.int32), strict=True))
    numbers = np.arange(len(members), dtype=np.int32)
    owner = {axis: numbers.repeat(counts) for axis, counts in zip(_AXES, sizes.T, strict=True)}
    joined = {}
    for name in examples[members[0]]:
        joined[name] = np.concatenate([examples[index][name] for index in members])
        if target := _POINTS_INTO.get(name):
            joined[name] = (joined[name].T + start[target][owner[name.split("_")[0]]]).T
    for axis in ("unigram", "bigram", "sentence"):
        joined[f"{axis}_document"] = owner[axis]
    # Dropout draws on these, so that it does not depend on where an example is packed.
    for axis in ("sentence", "document"):
        serials = serial_numbers(np.array(members)[owner[axis]], len(owner[axis]))
        joined[f"{axis}_serial"] = serials - start[axis][owner[axis]]
    return joined | {"document_real": np.ones(len(members), np.float32)}
