"""A document's unigrams and bigrams as arrays, and how often a reference holds each."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from extsum_jax.document import Document
from extsum_jax.rouge.words import WordTokenizer, tokenizer_for

START = 0  # the unigram that stands before each sentence's first word


class Ngrams:
    """Numbers the distinct n-grams. Each word ends one unigram and one bigram.

    A sentence's first word ends the bigram (START, word). ROUGE does not count those, but they
    tell a model how a sentence opens.
    """

    def __init__(self, document: Document, tokenizer: WordTokenizer | None = None) -> None:
        # A prediction must not depend on the references, not even through the choice of script.
        self.tokenizer = tokenizer or tokenizer_for(replace(document, references=()))
        sentences = list(map(replace(self.tokenizer, stem=False).tokenize, document.texts))
        words = list(chain.from_iterable(sentences))
        self._ids, ids = {"": START}, dict.fromkeys(words, START)
        for word, stem in zip(ids, self.tokenizer.stems(ids), strict=True):
            ids[word] = self._ids.setdefault(stem, len(self._ids))
        self.stems = list(self._ids)  # [unigrams]
        self.lengths = np.array([len(sentence) for sentence in sentences], np.int32)  # [sentences]
        self._divisors = np.maximum(self.lengths, 1.0)

        # Three arrays of [words]: where each word is, and which n-grams it ends.
        self.sentence = np.repeat(np.arange(len(sentences), dtype=np.int32), self.lengths)
        self.unigram = np.fromiter(map(ids.__getitem__, words), np.int32, len(words))
        self.opens = self.sentence != shifted(self.sentence, -1)
        previous = np.where(self.opens, START, shifted(self.unigram, START))
        self._codes, bigram = np.unique(self._code(previous, self.unigram), return_inverse=True)
        self.bigram = bigram.astype(np.int32)
        # [bigrams, 2]: the unigrams on the left and on the right.
        self.pairs = np.stack(np.divmod(self._codes, len(self.stems) + 1), 1).astype(np.int32)

    @property
    def occurrences(self) -> tuple[tuple[np.ndarray, int], tuple[np.ndarray, int]]:
        """For unigrams, then bigrams: the n-gram at each word, and how many distinct there are."""
        return (self.unigram, len(self.stems)), (self.bigram, len(self.pairs))

    @cached_property
    def keys(self) -> tuple[np.ndarray, np.ndarray]:
        """32-bit hashes that are the same in every document: [unigrams], [bigrams]."""
        unigrams = np.fromiter(map(zlib.crc32, map(str.encode, self.stems)), np.uint64)
        left, right = unigrams[self.pairs.T]
        mixed = (left << np.uint64(32) | right) * np.uint64(0x9E3779B97F4A7C15)
        return unigrams.astype(np.uint32), (mixed >> np.uint64(32)).astype(np.uint32)

    def counts_in(self, reference: Sequence[str]) -> tuple[np.ndarray, np.ndarray, int]:
        """How often the reference holds each n-gram, and its length: [unigrams], [bigrams], []."""
        absent = len(self.stems)
        if not any(reference):
            return np.zeros(absent, int), np.zeros(len(self._codes), int), 0
        sentences = [
            [self._ids.get(word, absent) for word in self.tokenizer.tokenize(text)]
            for text in reference
        ]
        words = np.array(list(chain.from_iterable(sentences)), np.int64)
        openers = np.array([sentence[0] for sentence in sentences if sentence], np.int64)
        codes = np.append(self._code(words[:-1], words[1:]), self._code(START, openers))
        row, found = find_keys(self._codes, codes)
        unigrams = np.bincount(words, minlength=absent + 1)[:absent]
        return unigrams, np.bincount(row[found], minlength=len(self._codes)), len(words)

    def sentence_means(self, values: np.ndarray) -> np.ndarray:
        """The mean over each sentence's words, 0 where it has none: [words] -> [sentences]."""
        return np.bincount(self.sentence, values, len(self.lengths)) / self._divisors

    def _code(self, left: np.ndarray | int, right: np.ndarray) -> np.ndarray:
        return np.asarray(left, np.int64) * (len(self.stems) + 1) + right


def shifted(values: np.ndarray, first: int | np.ndarray) -> np.ndarray:
    """The value before each one, and `first` at the start: [n] -> [n]."""
    before = np.empty_like(values)
    before[:1], before[1:] = first, values[:-1]
    return before


def find_keys(table: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's row in the sorted table, and whether it is there: [keys], [keys]."""
    order, row = keys.argsort(), np.empty(len(keys), np.intp)
    row[order] = table.searchsorted(keys[order])  # in order, the search stays in the CPU's cache
    found = table.take(row, mode="clip") == keys if len(table) else np.zeros(len(keys), bool)
    return row, found
