"""A frozen encoder's state at each word, worked out once and stored with the prepared data."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from extsum_jax.batching.batches import BatchLimits, Example
from extsum_jax.batching.packing import pack
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.errors import InputError
from extsum_jax.methods.coverage.word_tokens import TOKEN_ARRAYS


class WordStates:
    def __init__(self, config: ConfigDict, encoder: Encoder) -> None:
        if not config.encoder.frozen or config.init or config.init_encoder:
            raise InputError(
                "examples.cache_states needs encoder.frozen, and neither init nor init_encoder"
            )
        self._config = config
        self._encode = jax.jit(lambda params, batch: encoder.apply({"params": params}, batch, None))

    @cached_property
    def _params(self) -> Any:
        settings = self._config.encoder
        return jax.device_put(Pretrained(settings.name, settings.layers).params())

    def checksum(self) -> bytes:
        arrays = jax.tree.leaves(self._params)
        return repr([zlib.crc32(np.asarray(array).tobytes()) for array in arrays]).encode()

    def __call__(self, example: Example) -> Example:
        """The example with `word_state` [words, hidden] in place of its tokens."""
        from scipy import sparse

        words, width = len(example["word_unigram"]), self._config.examples.max_tokens
        blocks: Sequence[Example] = [
            {name: example[name][start : start + width] for name in TOKEN_ARRAYS}
            for start in range(0, len(example["tokens"]), width)
        ] or [{name: np.zeros(1, np.int32) for name in TOKEN_ARRAYS}]
        sums = np.float32(0)
        for batch in pack(blocks, width, BatchLimits(1, max(width, 2048))):
            states = np.asarray(self._encode(self._params, batch), np.float32)
            word = batch["token_word"].ravel()
            places = np.ones(len(word), np.float32), (word, np.arange(len(word)))
            sums += sparse.csr_array(places, (words + 1, len(word))) @ states.reshape(len(word), -1)
        sizes = np.maximum(np.bincount(example["token_word"], minlength=words + 1), 1)
        others = {name: example[name] for name in example if name not in TOKEN_ARRAYS}
        return others | {"word_state": (sums / sizes[:, None])[1:].astype(np.float16)}
