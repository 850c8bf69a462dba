"""ChunkSumm's examples: a stream of tokens cut into blocks with no regard to sentences."""

from collections.abc import Sequence

import numpy as np

from extsum_jax.batching.batches import Example
from extsum_jax.batching.chunks import MARKERS

# A longer stream is handled in windows, which bounds memory whatever the document's length.
WINDOW_BLOCKS = 48
_WINDOW_TOKENS = 6 * 8192  # so that long blocks come fewer to a window


def block_examples(stream: Example, block_tokens: int, cls: int, sep: int) -> list[Example]:
    """Wrap each block of a stream in [CLS] ... [SEP]. All arrays are [tokens, ...].

    `scored` marks each token of the stream exactly once. Windows overlap by one unscored block on
    each side, so a head that looks less than a block away sees what it would in the whole stream.
    """
    length, content = len(stream["tokens"]), block_tokens - MARKERS
    blocks = -(-length // content)
    columns = np.arange(length) + 1 + MARKERS * (np.arange(length) // content)
    wrapped = {}
    for name, values in (stream | {"scored": np.ones(length, bool)}).items():
        wrapped[name] = np.zeros((length + MARKERS * blocks, *values.shape[1:]), values.dtype)
        wrapped[name][columns] = values
    wrapped["tokens"][~wrapped["scored"]] = [cls, sep] * blocks
    most = min(WINDOW_BLOCKS, max(3, _WINDOW_TOKENS // block_tokens))
    if blocks <= most:
        return [wrapped] if blocks else []

    windows, stride = [], (most - 2) * block_tokens
    for start in range(0, len(wrapped["tokens"]), stride):
        before = min(start, block_tokens)
        span = slice(start - before, start + stride + block_tokens)
        window = {name: values[span].copy() for name, values in wrapped.items()}
        window["scored"][:before] = False
        window["scored"][before + stride :] = False
        windows.append(window)
    return windows


def token_stream(sentences: Sequence[Sequence[int]]) -> Example:
    """A document's `tokens`, and the index of each one's `sentence`: [tokens]."""
    lengths = [len(ids) for ids in sentences]
    return {
        "tokens": np.array([token for ids in sentences for token in ids], np.int32),
        "sentence": np.repeat(np.arange(len(sentences), dtype=np.int32), lengths),
    }


def document_cues(tokens: np.ndarray) -> np.ndarray:
    """What no block can see, a token's place and how often it recurs: [tokens] -> [tokens, 6]."""
    place = np.arange(len(tokens))
    cues = [
        2 * place / max(len(tokens), 1) - 1,
        np.log1p(place / 100) - 3,
        np.log1p(place[::-1] / 100) - 3,
    ]
    ngrams = np.zeros(len(tokens), np.int64)
    for shift in (0, 1, -1):  # the token, then with the one before, then with both neighbours
        ngrams = (ngrams << 20) + np.roll(tokens, shift)
        _, inverse, counts = np.unique(ngrams, return_inverse=True, return_counts=True)
        cues.append(np.log(counts[inverse]) / 2)
    return np.stack(cues, axis=-1).astype(np.float16)
