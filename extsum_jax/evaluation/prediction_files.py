"""Another system's output, read from a predictions file."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from extsum_jax.corpora.records import records
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.sentences import sentence_spans
from extsum_jax.rouge.words import tokenizer_for

logger = logging.getLogger(__name__)
_SUMMARY_FIELDS = ("sentences", "prediction", "summary")


class PredictionsFile:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such predictions file")
        self._path, self._leaks = path, 0
        self._found: dict[str, list[list[str]]] = {}
        for place, record in records(path, ("id", *_SUMMARY_FIELDS)):
            fields = {str(key).strip().lower(): value for key, value in record.items()}
            name = next((name for name in _SUMMARY_FIELDS if name in fields), None)
            sentences = None if name is None else _sentences(fields[name])
            if "id" not in fields or sentences is None:
                raise InputError(
                    f"{place}: a prediction needs an id, and a text or list of sentences under one "
                    f"of {', '.join(_SUMMARY_FIELDS)}; the fields here are {', '.join(fields)}"
                )
            self._found.setdefault(str(fields["id"]), []).append(sentences)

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
        return [value[start:end] for start, end in sentence_spans(value)]
    if not isinstance(value, list):
        return None
    texts = [item.get("text") if isinstance(item, dict) else item for item in value]
    return [str(text) for text in texts] if all(isinstance(text, str) for text in texts) else None
