"""What ROUGE does not show of a summary: its repeats, its picks' places and a user's metrics."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.evaluation.systems import SummaryJson
from extsum_jax.rouge.words import WordTokenizer

TENTHS = 10
# It is given the summary, with one sentence per line, and the document.
Metric = Callable[[str, Document], float]


def texts_of(summary: SummaryJson) -> list[str]:
    return [sentence["text"] for sentence in summary["sentences"]]


def redundancy(sentences: Sequence[str], tokenizer: WordTokenizer) -> float:
    """The percentage of the summary's bigrams that an earlier sentence of it already holds."""
    seen: set[tuple[str, str]] = set()
    repeats = count = 0
    for sentence in sentences:
        bigrams = list(pairwise(tokenizer.tokenize(sentence)))
        repeats += sum(map(seen.__contains__, bigrams))
        count += len(bigrams)
        seen.update(bigrams)
    return 100 * repeats / max(count, 1)


def locate(summary: SummaryJson, document: Document) -> None:
    """Give each sentence of another system's summary its `index`, if the document has it."""
    tokenize = WordTokenizer(stem=False, any_script=True).tokenize
    indices = {tuple(tokenize(text)): i for i, text in reversed(list(enumerate(document.texts)))}
    for sentence in summary["sentences"]:
        if (index := indices.get(tuple(tokenize(sentence["text"])))) is not None:
            sentence["index"] = index


def positions(summary: SummaryJson, sentences: int) -> np.ndarray:
    """How many picks lie in each tenth of the document, and then nowhere in it: [tenths + 1].

    A sentence that spans several tenths, as in a short document, is shared between them.
    """
    found = np.array([pick["index"] for pick in summary["sentences"] if "index" in pick])
    before = np.clip(np.arange(TENTHS + 1) * sentences / TENTHS - found[:, None], 0, 1).sum(0)
    return np.append(np.diff(before), len(summary["sentences"]) - len(found))


def check_metrics(metrics: Mapping[str, Metric]) -> None:
    if not isinstance(metrics, Mapping) or not all(
        isinstance(name, str) and callable(metric) for name, metric in metrics.items()
    ):
        raise InputError("metrics must map each name to a function of (summary, document)")


def measure(name: str, metric: Metric, summary: SummaryJson, document: Document) -> float:
    value = metric("\n".join(" ".join(text.split()) for text in texts_of(summary)), document)
    if not hasattr(value, "__float__") or np.ndim(value) or not math.isfinite(value):
        raise InputError(f"metric {name} gave {value!r:.60} for {document.id}, not a finite number")
    return float(value)
