"""Our `kmeans` beside bert-extractive-summarizer, on BERT-base, under the report's protocol.

    python benchmarks/miller.py peers/bin/python [--papers 30]

The baseline needs no training, so it also shows how near our protocol is to the report's.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from race import Entrant, row

from extsum_jax import Summarizer, load
from extsum_jax.config import DEFAULT_ENCODER, data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.evaluation.protocols import Case, as_chunks, make_cases
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.rouge.scoring import F1
from extsum_jax.selection.budget import Budget
from extsum_jax.summarizing.kmeans import KMeans


class RememberingKMeans(KMeans):
    """The settings share their sentences, so each is encoded once."""

    def __init__(self) -> None:
        super().__init__(DEFAULT_ENCODER)
        self._known: dict[str, np.ndarray] = {}

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, super().vectors(new), strict=True))
        return np.array([self._known[text] for text in texts])


def scores(cases: Sequence[Case], summaries: Sequence[Sequence[str]]) -> np.ndarray:
    """R-1, R-2 and R-Lsum, averaged over each document's references: [documents, 3]."""
    each = np.array(
        [case.score(texts)[:, F1] for case, texts in zip(cases, summaries, strict=True)]
    )
    owners = np.array([case.owner for case in cases])
    return np.array([each[owners == owner].mean(0) for owner in np.unique(owners)])[:, [0, 1, 3]]


def picks(model: Summarizer, cases: Sequence[Case]) -> list[list[str]]:
    selected = model.select((case.document, case.budget) for case in cases)
    return [[pick.text for pick in summary.sentences] for summary, _ in selected]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the peers' venv")
    parser.add_argument("--dialogues", type=int, default=500)
    parser.add_argument("--papers", type=int, default=30)
    arguments = parser.parse_args()
    dialogues, papers = (
        list(islice(Corpus(data_path(name)), count))
        for name, count in (
            ("dialogsum/dialogsum.test.jsonl*", arguments.dialogues),
            ("arxiv/memsum/test_*", arguments.papers),
        )
    )
    kmeans, peer = RememberingKMeans(), Entrant("Miller", "miller", arguments.python, remember=True)
    ours, chunks = replace(load("lead"), predict=kmeans), as_chunks(papers, kmeans.vocabulary)
    print("| Setting | Ours | The package | R-1 difference | On our sentences | Lead | Random |")
    for title, documents, three_sentences in (
        ("DialogSum", dialogues, False),
        ("Whole papers", papers, False),
        ("Chunks, oracle of 3 sentences", chunks, True),
        ("Chunks, oracle as long as the abstract", chunks, False),
    ):
        cases = make_cases(documents, "bertsum-report", Budget(), three_sentences)
        whole = [(" ".join(case.document.texts), case.budget.sentences) for case in cases]
        split = [(case.document.texts, case.budget.sentences) for case in cases]
        made = [
            picks(ours, cases),
            *(peer.call("extract", job)["output"] for job in (whole, split)),
        ]
        made += [picks(load(name), cases) for name in ("lead", "random")]
        columns = [scores(cases, summaries) for summaries in made]
        cells = [" / ".join(f"{mean:.1f}" for mean in column.mean(0)) for column in columns]
        difference = "{:+.1f} ({:+.1f} to {:+.1f})".format(
            *mean_interval(columns[0] - columns[1])[0]
        )
        row(f"{title} ({len(columns[0])})", *cells[:2], difference, *cells[2:])
    peer.finish()


if __name__ == "__main__":
    main()
