"""A research corpus's meeting as a captioning service would write it."""

import re
from dataclasses import replace

import numpy as np

from extsum_jax.document import Document
from extsum_jax.readers.conversations.tags import with_speakers

_NOISE = re.compile(r"<\w+>|\{\w+\}|\b(?:uh|um|mm|hmm)\b(?: ?[,-])?", re.IGNORECASE)


def as_captioned(meeting: Document) -> Document:
    """Whole sentences, with no speakers' tags, noises or hesitations in them."""
    groups: list[list[tuple[str, float]]] = []
    speaker, is_open = None, False
    labels = meeting.labels or [0.0] * len(meeting.sentences)
    for sentence, label in zip(with_speakers(meeting).sentences, labels, strict=True):
        text = _NOISE.sub("", sentence.text.removeprefix(f"{sentence.speaker}:"))
        text = re.sub(r" (?=[,.?!])", "", " ".join(text.split())).lstrip(",. ")
        if any(map(str.isalnum, text)):
            if not is_open or sentence.speaker != speaker:
                groups.append([])
            groups[-1].append((text, label))
            speaker, is_open = sentence.speaker, not text.endswith((".", "?", "!"))
    texts = [" ".join(text for text, _ in group) for group in groups]
    shares = [
        float(np.average([label for _, label in group], weights=[len(text) for text, _ in group]))
        for group in groups
    ]
    plain = Document.from_sentences(
        meeting.id, texts, meeting.references, meeting.labels and shares
    )
    return replace(plain, query=meeting.query)
