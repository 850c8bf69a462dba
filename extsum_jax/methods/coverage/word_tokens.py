"""An encoder's tokens beside the coverage head's words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extsum_jax.batching.batches import Batch, BatchLimits, Example, padded_size
from extsum_jax.batching.blocks import block_examples
from extsum_jax.batching.packing import pack
from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.document import Document
from extsum_jax.methods.coverage.rows import Placement, serial_numbers
from extsum_jax.rouge.ngrams import Ngrams

TOKEN_ARRAYS = ("tokens", "token_word")


def word_tokens(
    document: Document, ngrams: Ngrams, vocabulary: Vocabulary, block_tokens: int
) -> Example:
    """`tokens` in blocks of [CLS] ... [SEP], and each one's word from 1, or 0: [tokens]."""
    (sentences,) = vocabulary.encode([document], offsets=True)
    unstemmed = replace(ngrams.tokenizer, stem=False)
    tokens, owners, before = [], [], 0
    for text, encoding in zip(document.texts, sentences, strict=True):
        lowered, end = text.lower(), 0
        word_at = np.zeros(len(lowered) + 1, np.int32)
        for word in unstemmed.tokenize(text):
            before += 1
            end = lowered.index(word, end) + len(word)
            word_at[end - len(word) : end] = before
        tokens += encoding.ids
        # The last character, since some tokenizers count the space before a word as part of it.
        owners.append(word_at[[max(end - 1, 0) for _, end in encoding.offsets]])
    stream = {"tokens": np.array(tokens, np.int32), "token_word": np.concatenate(owners)}
    content = block_tokens - 2
    blocks = [
        block_examples(
            {name: values[start : start + content] for name, values in stream.items()},
            *(block_tokens, vocabulary.cls, vocabulary.sep),
        )[0]
        for start in range(0, len(tokens), content)
    ]
    return {name: np.concatenate([stream[name][:0], *(b[name] for b in blocks)]) for name in stream}


def pack_tokens(
    examples: Sequence[Example],
    places: Sequence[Placement],
    rows: int,
    block_tokens: int,
    share: bool,
) -> Batch:
    """The encoder's batch for one of the head's: equally many blocks for each of its `rows`."""
    nothing = {name: np.zeros(1, np.int32) for name in (*TOKEN_ARRAYS, "own_serial")}
    members: list[list[Example]] = [[] for _ in range(rows)]
    for place in places:
        tokens, word = (examples[place.example][name] for name in TOKEN_ARRAYS)
        if len(tokens):
            moved = np.where(word > 0, word + place.slots["word"].start, 0)
            serial = serial_numbers(place.example, len(tokens))
            members[place.row].append({"tokens": tokens, "token_word": moved, "own_serial": serial})
    unlimited = BatchLimits(1, 1 << 40)
    packed = [pack(row or [nothing], block_tokens, unlimited, share)[0] for row in members]
    blocks = padded_size(max(len(part["tokens"]) for part in packed))
    # Long blocks are seldom full, so a batch takes no more of one than it needs.
    length = max(min(block_tokens, 512), *(part["tokens"].shape[1] for part in packed))
    batch = {name: np.zeros((rows, blocks, length), np.int32) for name in packed[0]}
    for row, part in enumerate(packed):
        for name, values in part.items():
            batch[name][row, : len(values), : values.shape[1]] = values
    batch["serial"] = batch.pop("own_serial")
    return {name: values.reshape(-1, length) for name, values in batch.items()}
