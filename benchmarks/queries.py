"""Summaries for a query, all at the same length.

    python benchmarks/queries.py [MODEL] [--split validation]   # beside BM25, and without the query
    python benchmarks/queries.py --peers PYTHON                 # a race with a cross-encoder

QMSum has no test split here, so its validation questions stand in. PYTHON is that of a venv with
entrants/requirements.txt.
"""

import argparse
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from kinds import read
from race import HEADER, Entrant, race, row

import extsum_jax
from extsum_jax import Document
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.rouge.scoring import rouge
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.ranking import fill

# corpus -> the words allowed, and one document in how many is raced
CORPORA = {"qmsum_queries": (80, 8), "newts": (70, 1), "aclsum": (30, 4)}
_TURNS = 4


def scored(document: Document, picks: list[int]) -> np.ndarray:
    """ROUGE-1 and ROUGE-2: [2]."""
    texts = [document.sentences[index].text for index in sorted(picks)]
    return rouge(document, texts, ("rouge1", "rouge2"))


def compare(name: str, split: str) -> None:
    model = extsum_jax.load(name)
    systems = {
        name: model.pipe,
        "without the query": lambda texts, **length: model.pipe(
            [replace(document, query=None) for document in texts], **length
        ),
        "BM25": partial(extsum_jax.load("bm25").pipe, strategy="rank"),
    }
    row("Corpus", "System", "Words", "R-1 / R-2", "R-1 behind", "Picks marked", "Unanswered")
    for corpus, (words, _) in CORPORA.items():
        documents, first = read(corpus, split, 1000), None
        for system, summarize in systems.items():
            summaries = list(summarize(documents, words=words))
            scores = np.array([scored(each.document, list(each.indices)) for each in summaries])
            first = scores if first is None else first
            behind = "{:.1f} ({:.1f} to {:.1f})".format(*mean_interval(first - scores)[0])
            marked = [
                s.document.labels[i] for s in summaries if s.document.labels for i in s.indices
            ]
            row(
                f"{corpus} ({len(documents)})" if scores is first else "",
                system,
                f"{np.mean([count_words(each.text) for each in summaries]):.0f}",
                "{:.1f} / {:.1f}".format(*scores.mean(0)),
                "" if scores is first else behind,
                f"{np.mean(marked):.0%}" if marked else "",
                str(sum(each.is_unanswered for each in summaries)),
            )


def quality(jobs: list[dict[str, Any]], rankings: list[list[int]]) -> str:
    scores = []
    for job, ranking in zip(jobs, rankings, strict=True):
        document = Document.from_sentences("", job["text"], job["references"])
        scores.append(
            scored(document, ranking and fill(document, ranking, Budget(words=job["words"])))
        )
    return "{:.1f} / {:.1f}".format(*np.mean(scores, axis=0))


def race_cross_encoder(python: str, split: str) -> None:
    print(HEADER)
    for corpus, (words, step) in CORPORA.items():
        jobs = [
            {"text": each.texts, "query": each.query, "references": each.references, "words": words}
            for each in read(corpus, split, 1000)[::step]
        ]
        entrants = [
            Entrant("general", "general"),
            Entrant("ms-marco-MiniLM-L6-v2", "cross", python),
        ]
        turns = [jobs[:1], *(jobs[turn::_TURNS] for turn in range(_TURNS))]
        race(
            *(f"{corpus} ({len(jobs)})", entrants, "answer", turns),
            *(lambda job: count_words(" ".join(job["text"])), "words", quality),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", default="general")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--peers", metavar="PYTHON")
    arguments = parser.parse_args()
    if arguments.peers:
        race_cross_encoder(arguments.peers, arguments.split)
    else:
        compare(arguments.model, arguments.split)
