"""Writes the mixture that the `general` model trains on, as $EXTSUM_DATA/general/KIND/CORPUS/.

    python scripts/general_corpus.py [CORPUS ...]

Each corpus is cut to a size and split into sentences once. Records whose own licence is restrictive
or unclear are left out. Corpora that need scripts/convert_corpora.py must have been converted.
"""

import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from convert_corpora import write_splits

from extsum_jax.config import data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.records import records
from extsum_jax.document import Document

# kind -> corpus -> the most training documents to take
MIXTURE = {
    "papers": {"pmc_trials": 2500, "elife": 300, "neurips2025": 350, "scisummnet": 400},
    "cases": {"clinical_cases": 3000},
    "abstracts": {"scitldr": 1000},
    "news": {"cnn": 4000},
    "bills": {"us_bills": 1800},
    "judgments": {"in_abs": 600, "uk_abs": 220},
    "wikipedia": {"enwiki": 1000},
    "conversations": {"ami": 69, "qmsum": 160, "tweetsumm": 856},
    "other_languages": {
        "orangesum": 2000,
        "vietnews": 500,
        "ru_papers": 200,
        "dewiki_klexikon": 150,
    },
}
VALIDATION_DOCUMENTS = 12
_BARRED = re.compile("NC|ND|other")


def documents(name: str, split: str, count: int) -> Iterator[tuple[str, Document]]:
    (folder,) = data_path(name)
    for path in Path(folder).glob(f"{split}.*"):
        licences = {row.get("id"): row.get("licence", "") for _, row in records(path)}
        allowed = (each for each in Corpus(path) if not _BARRED.search(licences.get(each.id, "")))
        yield from ((split, document) for document in islice(allowed, count))


def main(*names: str) -> None:
    for kind, corpora in MIXTURE.items():
        for name in filter(lambda name: name in (names or corpora), corpora):
            (folder,) = data_path(f"general/{kind}/{name}")
            for split, count in (("train", corpora[name]), ("validation", VALIDATION_DOCUMENTS)):
                print(name, write_splits(documents(name, split, count), Path(folder)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
