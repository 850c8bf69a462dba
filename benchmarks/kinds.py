"""Models with no flags on every kind of document, beside lead and LexRank at their best lengths.

    python benchmarks/kinds.py [MODEL ...] [--split validation] [--documents 200] [--only NAME ...]

A baseline's length is the number of sentences with its best ROUGE-1 on those very documents.
"""

import argparse
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from race import row

import extsum_jax
from extsum_jax import Document, Summarizer
from extsum_jax.config import data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.rouge.scoring import rouge
from extsum_jax.rouge.words import count_words

CORPORA = [
    *("pmc_trials", "elife", "clinical_cases", "sumpubmed", "neurips2025", "scisummnet"),
    *("talksumm", "scitldr", "cnn", "realsumm", "us_bills", "billsum", "govreport", "in_abs"),
    *("uk_abs", "enwiki", "ami", "qmsum", "tweetsumm", "samsum", "aeslc", "orangesum"),
    *("dewiki_klexikon", "ru_papers", "vietnews", "vcsum"),
]
# A fixed list, as a check on the openers that a model has learned.
POINTS_BACK = re.compile(
    r"(?i)\W*(and|but|or|so|yet|however|also|moreover|furthermore|additionally|in addition|thus"
    r"|therefore|hence|consequently|nevertheless|nonetheless|meanwhile|instead|similarly|then"
    r"|for (example|instance)|he|she|they|his|her|their|its|these|those|such"
    r"|(this|that) (is|was))\b"
)
_LENGTHS = (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5)  # as multiples of the references' own


def read(name: str, split: str, count: int) -> list[Document]:
    """The split's first documents; the validation split's if the corpus has no test split."""
    folder = Path(*data_path(name))
    files = [*folder.glob(f"{split}.*"), *folder.glob("validation.*")]
    return list(islice(Corpus(files[0]), count)) if files else []


def model_cell(model: Summarizer, documents: Sequence[Document]) -> tuple[str, list[bool]]:
    """R-1 / R-2 (words), and whether each summary opens by pointing at a sentence left out."""
    summaries = list(model.pipe(documents))
    scores = [rouge(s.document, s.text.splitlines(), ("rouge1", "rouge2")) for s in summaries]
    words = np.mean([count_words(summary.text) for summary in summaries])
    dangling = [bool(s.indices[0] and POINTS_BACK.match(s.sentences[0].text)) for s in summaries]
    return "{:.1f} / {:.1f} ({:.0f})".format(*np.mean(scores, axis=0), words), dangling


def baseline_cell(name: str, documents: Sequence[Document], reference_words: float) -> str:
    """The best R-1 (sentences)."""
    ranked = [
        [document.sentences[i].text for i in np.argsort(-prediction.scores, kind="stable")]
        for document, prediction in zip(
            documents, extsum_jax.load(name).predict(documents), strict=True
        )
    ]
    usual = reference_words / np.mean([count_words(text) for texts in ranked for text in texts[:9]])
    scores = {
        count: np.mean(
            [
                rouge(d, texts[:count], ["rouge1"])
                for d, texts in zip(documents, ranked, strict=True)
            ]
        )
        for count in {max(1, round(usual * multiple)) for multiple in _LENGTHS}
    }
    return "{1:.1f} ({0})".format(*max(scores.items(), key=lambda item: item[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["general"])
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--documents", type=int, default=200)
    parser.add_argument("--only", nargs="+", default=CORPORA)
    parser.add_argument("--baselines", nargs="*", default=["lead", "lexrank"])
    arguments = parser.parse_args()
    models = {name: extsum_jax.load(name) for name in arguments.models}
    dangling: dict[str, list[bool]] = {name: [] for name in models}
    row("Corpus", "Reference's words", *models, *arguments.baselines)
    for corpus in arguments.only:
        if not (documents := read(corpus, arguments.split, arguments.documents)):
            continue
        words = np.mean([count_words(" ".join(each.references[0])) for each in documents])
        cells = [f"{corpus} ({len(documents)})", f"{words:,.0f}"]
        for name, model in models.items():
            cell, flags = model_cell(model, documents)
            cells.append(cell)
            dangling[name] += flags
        row(*cells, *(baseline_cell(name, documents, words) for name in arguments.baselines))
    row("Opens by pointing back", "", *(f"{np.mean(flags):.1%}" for flags in dangling.values()))


if __name__ == "__main__":
    main()
