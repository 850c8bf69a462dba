"""Another system's output, read from a predictions file."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from extsum_jax.corpora.columns import prose_length
from extsum_jax.corpora.fields import (
    COMMON_TEXT_NAMES,
    SEVERAL_SUMMARIES_NAMES,
    SUMMARY_NAMES,
    TEXT_NAMES,
    column_key,
)
from extsum_jax.corpora.paths import format_suffix
from extsum_jax.corpora.records import CORPUS_SUFFIXES, opens_as_json, records
from extsum_jax.corpora.streams import Position, Record, file_lines
from extsum_jax.corpora.values import without_marks
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.evaluation.splits import TestSet
from extsum_jax.readers.sentences import sentence_spans
from extsum_jax.rouge.words import tokenizer_for

logger = logging.getLogger(__name__)
_PREDICTION_NAMES = (
    *("prediction", "predictions", "predicted", "predictedsummary", "pred"),
    *("generated", "generatedsummary", "generatedtext", "hypothesis", "candidate"),
)
# Beside a system's output, these may hold the document and the reference.
_FALLBACK_NAMES = ("sentences", "summary")
_NEVER_PREDICTIONS = {
    *(*TEXT_NAMES, *COMMON_TEXT_NAMES, *SUMMARY_NAMES, *SEVERAL_SUMMARIES_NAMES),
    *("id", "title", "query", "reference", "target", "tgt", "gold"),
}
_SAMPLE_ROWS = 20
_SENTENCE_BREAK = re.compile(r" ?<[qn]> ?")  # PreSumm's and Pegasus's


class PredictionsFile:
    """Records that each have an id, or plain text with a line for each document of `test`."""

    def __init__(self, path: Path, test: TestSet | None = None) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such predictions file")
        self._path, self._leaks = path, 0
        self._found: dict[str, list[list[str]]] = {}
        has_records = format_suffix(path) in CORPUS_SUFFIXES or opens_as_json(path)
        for id, sentences in _by_id(path) if has_records else _by_line(path, test):
            self._found.setdefault(id, []).append(sentences)

    def take(self, documents: Sequence[Document]) -> list[dict[str, Any]]:
        """Each one's summary in JSON form. An id that recurs takes the file's lines in turn."""
        for id, uses in Counter(document.id for document in documents).items():
            if id not in self._found:
                raise InputError(f"{self._path} has no prediction for test document {id}; add one")
            if (count := len(self._found[id])) not in (1, uses):
                raise InputError(f"{self._path} has {count} predictions for id {id}; keep one")
        summaries = []
        for document in documents:
            lines = self._found[document.id]
            given = lines.pop(0) if len(lines) > 1 else lines[0]
            fair = _without_leaks(document, given)
            self._leaks += len(given) - len(fair)
            summaries.append({"id": document.id, "sentences": [{"text": text} for text in fair]})
        return summaries

    def warn_of_leaks(self) -> None:
        if self._leaks:
            logger.warning(
                "%s: sentences not scored, as they quote an abstract that was left in the text: %d",
                *(self._path, self._leaks),
            )


def _by_id(path: Path) -> Iterator[tuple[str, list[str]]]:
    rows = list(records(path, ("id", *_PREDICTION_NAMES, *_FALLBACK_NAMES)))
    sample = [record for _, record in rows[:_SAMPLE_ROWS]]
    chosen: dict[tuple[str, ...], str | None] = {}
    for position, record in rows:
        if (names := tuple(record)) not in chosen:
            chosen[names] = _prediction_column(position, names, [record, *sample])
        name, id = chosen[names], next((n for n in names if column_key(n) == "id"), None)
        sentences = None if name is None else _sentences(record[name])
        if id is None or sentences is None:
            raise InputError(
                f"{position}: a prediction needs an id, and a text or list of sentences under"
                f" one of sentences, prediction, summary; found {', '.join(names)}"
            )
        yield str(record[id]).strip(), sentences
    for name in dict.fromkeys(chosen.values()):
        logger.info("%s: predictions from %r", path, name)


def _by_line(path: Path, test: TestSet | None) -> Iterator[tuple[str, list[str]]]:
    """A record that evaluation skips still has its line, so that later ones stay in step."""
    if test is None or test.corpus is None:
        raise InputError(
            f"{path} has no ids, so its lines need the order of a test file: give --test"
        )
    ids, lines = test.corpus.record_ids(), list(file_lines(path))
    while len(lines) > len(ids) and not lines[-1].strip():
        lines.pop()
    if len(lines) not in (len(ids), min(test.limit or len(ids), len(ids))):
        raise InputError(
            f"{path} has {len(lines):,} lines, and {test.corpus} has {len(ids):,} records. Give "
            "one summary per line for each, in order, or records with an id and a summary."
        )
    for id, line in zip(ids, lines, strict=False):
        marked = without_marks(line.strip())
        parts = _SENTENCE_BREAK.split(marked) if isinstance(marked, str) else marked
        yield id, _split(parts[0]) if len(parts) == 1 else list(filter(None, parts))


def _prediction_column(
    position: Position, names: Sequence[str], sample: Sequence[Record]
) -> str | None:
    """`summary` is the system's only if no other field could be; else it may be the reference."""
    keys = {column_key(name): name for name in reversed(names)}
    found = [keys[key] for key in _PREDICTION_NAMES if key in keys]
    if "prediction" in keys:
        return keys["prediction"]
    if not found and "sentences" in keys:
        return keys["sentences"]
    if not found and "summary" in keys:
        others = [name for key, name in keys.items() if key not in _NEVER_PREDICTIONS]
        found = [keys["summary"], *(name for name in others if prose_length(name, sample))]
    if found[1:]:
        raise InputError(
            f"{position}: the predictions could be in {' or '.join(map(repr, found))};"
            " rename the right field to 'prediction'"
        )
    return found[0] if found else None


def _without_leaks(document: Document, sentences: list[str]) -> list[str]:
    """Our own models never see such an abstract, so no other system may gain from it either."""
    tokenize = tokenizer_for(document, stem=False).tokenize
    source, body = (
        " ".join(tokenize(text)) for text in (document.source, " ".join(document.texts))
    )
    reference = {word for each in document.references for word in tokenize(" ".join(each))}

    def is_leak(words: list[str]) -> bool:
        removed = " ".join(words) in source and " ".join(words) not in body
        return removed and sum(word in reference for word in words) >= max(5, 0.8 * len(words))

    return [sentence for sentence in sentences if not is_leak(tokenize(sentence))]


def _sentences(value: Any) -> list[str] | None:
    if isinstance(value, str):
        return _split(value)
    if not isinstance(value, list):
        return None
    texts = [item.get("text") if isinstance(item, dict) else item for item in value]
    return [str(text) for text in texts] if all(isinstance(text, str) for text in texts) else None


def _split(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
