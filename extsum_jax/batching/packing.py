"""Token examples are packed into rows, and rows into batches of a few fixed shapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from extsum_jax.batching.batches import Batch, BatchLimits, Example, padded_size

_SHORTEST_ROW = 128


@dataclass
class _Shelf:
    """Examples laid end to end. Only the first can be longer than a row and span several."""

    rows: int
    members: list[int]


def pack(
    examples: Sequence[Example], row_length: int, limits: BatchLimits, share_rows: bool = True
) -> list[Batch]:
    """Batches holding each of the examples' [tokens, ...] arrays as [rows, row_length, ...].

    Three [rows, row_length] arrays are added. `segments` is the example's number from 1, or 0 on
    padding. `positions` restarts with each example and each row. `serial` is the token's index in
    all the examples joined, and so does not depend on where the token was packed.
    """
    lengths = np.array([len(example["tokens"]) for example in examples], np.int64)
    if share_rows and lengths.sum() < row_length:
        row_length = min(row_length, max(_SHORTEST_ROW, 1 << int(lengths.sum() - 1).bit_length()))
    row_length = min((size for _, size in limits.shapes if size >= row_length), default=row_length)
    known_rows = [rows for rows, size in limits.shapes if size == row_length]
    most_rows = limits.devices * max(1, limits.tokens_per_device // row_length)
    capacity = min(most_rows, max(known_rows, default=most_rows))
    groups: list[list[_Shelf]] = []
    rows = capacity
    for shelf in _first_fit_decreasing(lengths, row_length, share_rows):
        if rows + shelf.rows > capacity:
            groups.append([])
            rows = 0
        groups[-1].append(shelf)
        rows += shelf.rows
    firsts = np.cumsum(lengths) - lengths

    def padded_rows(group: list[_Shelf]) -> int:
        needed = sum(shelf.rows for shelf in group)
        new = limits.devices * padded_size(-(-needed // limits.devices))
        near = [rows for rows in known_rows if needed <= rows <= max(most_rows, 2 * needed)]
        return min(near, default=new)

    return [_fill(group, examples, firsts, padded_rows(group), row_length) for group in groups]


def unpack(serials: Iterable[np.ndarray], values: Iterable[np.ndarray]) -> np.ndarray:
    """Values taken from several batches, back in the order of the examples: [values, ...]."""
    order = np.argsort(np.concatenate([np.zeros(0, np.int32), *serials]))
    return np.concatenate(list(values))[order] if len(order) else np.zeros(0, np.float32)


def _first_fit_decreasing(lengths: np.ndarray, row_length: int, share_rows: bool) -> list[_Shelf]:
    shelves: list[_Shelf] = []
    free = np.zeros(len(lengths), np.int64)
    for index in np.argsort(-lengths, kind="stable"):
        fits = free[: len(shelves)] >= lengths[index]
        if share_rows and fits.any():
            shelf = int(fits.argmax())
        else:
            shelf = len(shelves)
            shelves.append(_Shelf(-(-int(lengths[index]) // row_length), []))
            free[shelf] = shelves[shelf].rows * row_length
        shelves[shelf].members.append(int(index))
        free[shelf] -= lengths[index]
    return shelves


def _fill(
    shelves: Sequence[_Shelf],
    examples: Sequence[Example],
    firsts: np.ndarray,
    rows: int,
    row_length: int,
) -> Batch:
    size = rows * row_length
    flat = {
        name: np.zeros((size, *like.shape[1:]), like.dtype) for name, like in examples[0].items()
    }
    flat |= {name: np.zeros(size, np.int32) for name in ("segments", "positions", "serial")}
    row = 0
    for shelf in shelves:
        start = row * row_length
        for index in shelf.members:
            offsets = np.arange(len(examples[index]["tokens"]))
            span = slice(start, start + len(offsets))
            for name, values in examples[index].items():
                flat[name][span] = values
            flat["segments"][span] = index + 1
            flat["positions"][span] = offsets % row_length
            flat["serial"][span] = firsts[index] + offsets
            start = span.stop
        row += shelf.rows
    return {name: array.reshape(rows, row_length, *array.shape[1:]) for name, array in flat.items()}
