"""Token examples are packed into rows, and rows into batches of a few fixed shapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from extsum_jax.batching.batches import Batch, BatchLimits, Example, padded_size

_SHORT_ROWS = (128, 256, 512)
_SHAPING = {"sentence"}  # every host needs these of every row, to agree on the number of slots


@dataclass
class _Shelf:
    """Examples laid end to end. Only the first can be longer than a row and span several."""

    rows: int
    members: list[int]


def pack(
    examples: Sequence[Example], row_length: int, limits: BatchLimits, share_rows: bool = True
) -> list[Batch]:
    """Batches holding each of the examples' [tokens, ...] arrays as [rows, length, ...].

    Three [rows, length] arrays are added. `segments` is the example's number from 1, or 0 on
    padding. `positions` restarts with each example and each row. `serial` is the token's index in
    all the examples joined, and so does not depend on where the token was packed.
    """
    lengths = np.array([len(example["tokens"]) for example in examples], np.int64)
    if share_rows and lengths.sum() < row_length:
        row_length = min(row_length, _row_for(int(lengths.sum())))
    row_length = _known_length(row_length, limits)
    most_rows = limits.devices * max(1, limits.tokens_per_device // row_length)
    capacity = min(most_rows, max(_known_rows(row_length, limits), default=most_rows))
    groups: list[list[_Shelf]] = []
    rows = capacity
    for shelf in _first_fit_decreasing(lengths, row_length, share_rows):
        if rows + shelf.rows > capacity:
            groups.append([])
            rows = 0
        groups[-1].append(shelf)
        rows += shelf.rows
    firsts = np.cumsum(lengths) - lengths
    is_own = np.isin(range(limits.devices), limits.own_devices or range(limits.devices))

    def batch(group: list[_Shelf]) -> Batch:
        length, needed = row_length, sum(shelf.rows for shelf in group)
        if row_length > _SHORT_ROWS[-1]:  # long rows are seldom full, so they are cut to fit
            used = max(row_length // 4, *(int(lengths[shelf.members].sum()) for shelf in group))
            length = min(row_length, _known_length(_row_for(used), limits))
        new = limits.devices * padded_size(-(-needed // limits.devices))
        near = [n for n in _known_rows(length, limits) if needed <= n <= max(most_rows, 2 * needed)]
        own_rows = is_own.repeat(min(near, default=new) // limits.devices).tolist()
        return _fill(group, examples, firsts, own_rows, length)

    return list(map(batch, groups))


def unpack(serials: Iterable[np.ndarray], values: Iterable[np.ndarray]) -> np.ndarray:
    """Values taken from several batches, back in the order of the examples: [values, ...]."""
    order = np.argsort(np.concatenate([np.zeros(0, np.int32), *serials]))
    return np.concatenate(list(values))[order] if len(order) else np.zeros(0, np.float32)


def _row_for(tokens: int) -> int:
    """The length of a row that holds so many. There are few, since each must be compiled."""
    return next((size for size in _SHORT_ROWS if size >= tokens), None) or padded_size(tokens)


def _known_length(length: int, limits: BatchLimits) -> int:
    return min((size for _, size in limits.shapes if size >= length), default=length)


def _known_rows(length: int, limits: BatchLimits) -> list[int]:
    return [rows for rows, size in limits.shapes if size == length]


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
    own_rows: Sequence[bool],
    row_length: int,
) -> Batch:
    rows, size = len(own_rows), len(own_rows) * row_length
    flat = {
        name: np.zeros((size, *like.shape[1:]), like.dtype) for name, like in examples[0].items()
    }
    flat |= {name: np.zeros(size, np.int32) for name in ("segments", "positions", "serial")}
    row = 0
    for shelf in shelves:
        start, is_own = row * row_length, any(own_rows[row : row + shelf.rows])
        for index in shelf.members:
            example = examples[index]
            span = slice(start, start + len(example["tokens"]))
            flat["segments"][span] = index + 1
            for name in example if is_own else example.keys() & _SHAPING:
                flat[name][span] = example[name]
            if is_own:
                offsets = np.arange(span.stop - start)
                flat["positions"][span] = offsets % row_length
                flat["serial"][span] = firsts[index] + offsets
            start = span.stop
        row += shelf.rows
    return {name: array.reshape(rows, row_length, *array.shape[1:]) for name, array in flat.items()}
