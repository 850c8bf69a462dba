"""Learns which opening words lean on an earlier sentence, such as "However" or "He".

They are those that open many sentences, but hardly ever a document or a summary.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from extsum_jax.document import Document
from extsum_jax.rouge.ngrams import Ngrams, find_keys
from extsum_jax.system.storage import Tensors

TABLE = "dependent_openers"
_FEWEST_EXPECTED = 6.0  # first sentences; a rarer opening may have been missed by chance
_MOST_SEEN = 0.25  # of those expected
_OPENING_CHARACTERS = 40


class OpenerCounts:
    def __init__(self) -> None:
        self._expected: dict[int, float] = {}
        self._seen: Counter[int] = Counter()

    def counting(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The same documents, each counted as it passes."""
        for document in documents:
            if document.query:  # an answer may lean on its question
                yield document
                continue
            firsts = [document.texts[0], *(text[0] for text in document.references[:1] if text)]
            openings = [text[:_OPENING_CHARACTERS] for text in [*firsts, *document.texts]]
            keys = _opening_keys(Ngrams(Document.from_sentences("", openings)))
            self._seen.update(keys[: len(firsts)].ravel().tolist())
            share = len(firsts) / len(document.sentences)
            for key in keys[len(firsts) :].ravel().tolist():
                self._expected[key] = self._expected.get(key, 0) + share
            yield document

    def table(self) -> Tensors:
        keys = [
            key
            for key, expected in self._expected.items()
            if key and expected >= _FEWEST_EXPECTED and self._seen[key] < _MOST_SEEN * expected
        ]
        return {TABLE: np.array(sorted(keys), np.uint32)}


def dependent_sentences(tables: Tensors, ngrams: Ngrams) -> np.ndarray:
    """Whether each sentence needs the one before it: [sentences]."""
    _, found = find_keys(tables.get(TABLE, np.zeros(0)), _opening_keys(ngrams).ravel())
    dependent = found[::2] | found[1::2]
    dependent[0] = False
    return dependent


def _opening_keys(ngrams: Ngrams) -> np.ndarray:
    """The hashes of each sentence's first word and of its first two, or 0: [sentences, 2]."""
    keys = np.append(ngrams.keys[1][ngrams.bigram], np.zeros(2, np.uint32))
    places = (np.cumsum(ngrams.lengths) - ngrams.lengths)[:, None] + [0, 1]
    return keys[places] * (ngrams.lengths[:, None] > [0, 1])
