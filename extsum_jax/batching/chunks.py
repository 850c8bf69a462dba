"""BERTSUM's examples: runs of whole sentences, each wrapped in [CLS] ... [SEP]."""

from collections.abc import Sequence

import numpy as np

from extsum_jax.batching.batches import Batch, Example

MARKERS = 2  # [CLS] and [SEP]
_TOKENS_PER_SLOT = 8  # rows rarely hold more sentences than this allows, so one shape serves


def chunk_ranges(lengths: Sequence[int], max_tokens: int) -> list[range]:
    """Consecutive sentences that fit in `max_tokens` with markers. Longer ones stand alone."""
    ranges, start, used = [], 0, 0
    for index, length in enumerate(lengths):
        if used and used + length + MARKERS > max_tokens:
            ranges.append(range(start, index))
            start, used = index, 0
        used += length + MARKERS
    return [*ranges, range(start, len(lengths))] if used else ranges


def long_enough(sizes: Sequence[int], min_tokens: int) -> list[bool]:
    """Which of a document's chunks are more than leftovers; its longest always is."""
    return [size >= min(min_tokens, max(sizes)) for size in sizes]


def chunk_examples(
    sentences: Sequence[Sequence[int]], max_tokens: int, cls: int, sep: int
) -> list[Example]:
    """Examples of `tokens`, `types` and `sentence` (its index at each [CLS], else -1): [tokens].

    A sentence too long for one chunk is cut into equal pieces, each with a [CLS] of its own.
    """
    pieces: list[tuple[int, Sequence[int]]] = []
    for index, ids in enumerate(sentences):
        count = max(1, -(-len(ids) // (max_tokens - MARKERS)))
        cuts = [len(ids) * part // count for part in range(count + 1)]
        pieces += [(index, ids[cuts[part] : cuts[part + 1]]) for part in range(count)]

    examples: list[Example] = []
    for chunk in chunk_ranges([len(ids) for _, ids in pieces], max_tokens):
        tokens: list[int] = []
        types: list[int] = []
        owners: list[int] = []
        for order, (index, ids) in enumerate(pieces[chunk.start : chunk.stop]):
            tokens += [cls, *ids, sep]
            types += [order % 2] * (len(ids) + MARKERS)
            owners += [index] + [-1] * (len(ids) + 1)
        examples.append(
            {
                "tokens": np.array(tokens, np.int32),
                "types": np.array(types, np.int8),
                "sentence": np.array(owners, np.int32),
            }
        )
    return examples


def add_sentence_slots(batch: Batch) -> Batch:
    """Add `slots`, the column of each [CLS] in its row, and `slot_segments`: [rows, slots]."""
    is_cls = (batch["sentence"] >= 0) & (batch["segments"] > 0)
    counts = is_cls.sum(1)
    most = 1 << (int(counts.max()) - 1).bit_length()
    width = max(is_cls.shape[1] // _TOKENS_PER_SLOT, most)
    slots = np.argsort(~is_cls, axis=1, kind="stable")[:, :width].astype(np.int32)
    real = np.arange(slots.shape[1]) < counts[:, None]
    segments = np.take_along_axis(batch["segments"], slots, 1) * real
    return batch | {"slots": slots, "slot_segments": segments}
