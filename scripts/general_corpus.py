"""Writes the mixture that the `general` model trains on, as $EXTSUM_DATA/general/KIND/CORPUS/.

    python scripts/general_corpus.py [CORPUS ...]

Each corpus is cut to a size and split into sentences once. Records whose own licence is restrictive
or unclear are left out. Corpora that need scripts/convert_corpora.py must have been converted.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from convert_corpora import write_splits
from made_queries import with_queries
from plain_meetings import as_captioned

from extsum_jax.config import data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.records import records
from extsum_jax.document import Document

# kind -> corpus -> the most training documents to take
MIXTURE = {
    "papers": {"pmc_trials": 2500, "elife": 300, "neurips2025": 350, "scisummnet": 400},
    "cases": {"clinical_cases": 3000},
    "abstracts": {"scitldr": 1000},
    "news": {"cnn": 5200},
    "bills": {"us_bills": 1800},
    "judgments": {"in_abs": 600, "uk_abs": 220},
    "wikipedia": {"enwiki": 1000},
    "conversations": {"ami": 69, "qmsum": 160, "tweetsumm": 856},
    "other_languages": {
        "orangesum": 2800,
        "vietnews": 500,
        "ru_papers": 200,
        "dewiki_klexikon": 150,
        "vcsum": 135,
    },
    "queries": {"qmsum_queries": 1095, "newts": 984, "aclsum": 300},
}
# Made from the documents after those above, whose summaries the model's priors have not counted.
WITH_MADE_QUERIES = {
    **{"cnn": 900, "us_bills": 1000, "clinical_cases": 700, "enwiki": 450, "scisummnet": 250},
    **{"elife": 100, "in_abs": 100, "dewiki_klexikon": 80, "ru_papers": 100, "vietnews": 200},
}
# Corpora cut a page's lead or a paper's abstract off, but people's files open with it.
WITH_OPENING = {"enwiki": (250, None), "scisummnet": (100, "Abstract"), "elife": (60, "Abstract")}
# People's transcripts have no tags in their sentences. corpus -> one in how many is read so too
CAPTIONED = {"ami": 1, "qmsum": 1, "qmsum_queries": 6}
VALIDATION_DOCUMENTS = 12
_BARRED = re.compile("NC|ND|other")


def documents(name: str, split: str) -> Iterator[Document]:
    (folder,) = data_path(name)
    for path in Path(folder).glob(f"{split}.*"):
        licences = {row.get("id"): row.get("licence", "") for _, row in records(path)}
        yield from (each for each in Corpus(path) if not _BARRED.search(licences.get(each.id, "")))


def with_opening(document: Document, section: str | None) -> Document:
    """The document after its own summary. The labels tell the corpus reader that this is meant."""
    summary = document.references[0]
    sections = [section] * len(summary) + [sentence.section for sentence in document.sentences]
    labels = [1.0] * len(summary) + [0.0] * len(document.sentences)
    texts = [*summary, *document.texts]
    whole = Document.from_sentences(document.id, texts, [summary], labels, sections)
    return replace(whole, title=document.title)


def write(folder: str, split: str, chosen: Iterable[Document]) -> None:
    counts = write_splits(((split, each) for each in chosen), Path(*data_path(f"general/{folder}")))
    print(folder, counts, flush=True)


def main(*names: str) -> None:
    for kind, corpora in MIXTURE.items():
        for name in filter(lambda name: name in (names or corpora), corpora):
            training = documents(name, "train")
            write(f"{kind}/{name}", "train", islice(training, corpora[name]))
            validation = islice(documents(name, "validation"), VALIDATION_DOCUMENTS)
            write(f"{kind}/{name}", "validation", validation)
            if spare := list(islice(training, WITH_MADE_QUERIES.get(name, 0))):
                write(f"queries/{name}", "train", with_queries(spare, kind != "other_languages"))
            if name in CAPTIONED:
                meetings = islice(documents(name, "train"), 0, corpora[name], CAPTIONED[name])
                write(f"{kind}/{name}_captioned", "train", map(as_captioned, meetings))
            if name in WITH_OPENING:
                count, section = WITH_OPENING[name]
                opened = (with_opening(each, section) for each in islice(training, count))
                write(f"{kind}/{name}_whole", "train", opened)


if __name__ == "__main__":
    main(*sys.argv[1:])
