"""Us and each peer on the same real documents. docs/performance.md has the method and the table.

python -m venv peers && peers/bin/pip install -r benchmarks/entrants/requirements.txt
python benchmarks/speed.py peers/bin/python [--only WORK...]
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from race import HEADER, Entrant, lead, measure, race, row

from extsum_jax import Document, new_config
from extsum_jax.config import DEFAULT_ENCODER, data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.bertsum.method import Bertsum
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.rouge.scoring import rouge
from extsum_jax.system.devices import fastest_precision

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TESTS = ("pubmed/memsum/test_*", "arxiv/memsum/test_*")
Paper = dict[str, Any]


def papers(*patterns: str) -> list[Paper]:
    documents = list(Corpus([data_path(pattern)[0] for pattern in patterns]))
    both = [{"text": lines(each.texts), "summary": lines(each.references[0])} for each in documents]
    return shuffled(both)


def lines(sentences: Sequence[str]) -> list[str]:
    """rouge-score would take a line break within a sentence for its end."""
    return [" ".join(sentence.split()) for sentence in sentences]


def chunks(
    pattern: str, encoder: str, length: int = 512, **labels: Any
) -> list[dict[str, list[float]]]:
    config, pretrained = new_config("bertsum"), Pretrained(encoder)
    config.labels.update(labels)
    config.examples.max_tokens = length
    method = Bertsum(Blueprint(config, pretrained.architecture, pretrained.vocabulary()), "float32")
    labelled = method.training_examples(list(islice(Corpus(data_path(pattern)), 500)))
    return shuffled([{k: v.tolist() for k, v in each.items()} for own in labelled for each in own])


def shuffled(items: list[Any]) -> list[Any]:
    return [items[index] for index in np.random.default_rng(0).permutation(len(items))]


def parts(items: list[Any], size: int, count: int | None = None) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)][:count]


def words(paper: Paper) -> int:
    return sum(len(text.split()) for text in paper["text"])


def tokens(step: list[dict[str, list[float]]]) -> int:
    return sum(len(chunk["tokens"]) for chunk in step)


def mean_rouge(items: list[Paper], picks: list[list[int]]) -> np.ndarray:
    scores = []
    for paper, own in zip(items, picks, strict=True):
        document = Document.from_sentences("", paper["text"], [paper["summary"]])
        scores.append(rouge(document, [paper["text"][i] for i in sorted(own)])[:2])
    return np.mean(scores, axis=0)


def quality(items: list[Paper], picks: list[list[int]]) -> str:
    return "{:.1f} / {:.1f}".format(*mean_rouge(items, picks))


def training(given: argparse.Namespace, title: str, pattern: str) -> None:
    steps = parts(chunks(pattern, given.encoder), given.batch_size, given.turns + 1)
    entrant = partial(Entrant, kind="trainer", encoder=given.encoder)
    torch = partial(entrant, kind="bertsum", python=given.peers)

    def against(*peers: Entrant) -> None:
        entrants = [entrant("ours"), *peers]
        race(f"Train on {title}", entrants, "train", parts(steps, 1), tokens, "tokens")

    flax = {"encoder.backend": "transformers"}
    # Two races, since all four would not fit in memory together.
    against(entrant("FlaxBertModel", precision="float32", settings=flax))
    against(
        torch("PyTorch as in PreSumm", tuned=False, precision="float32"),
        torch("PyTorch, tuned", tuned=True, precision=fastest_precision()),
    )


def learning(given: argparse.Namespace) -> None:
    """The peer is handed its labels, and stops after one epoch. Validation is not timed."""
    train, validation = "pubmed/memsum/train_*", papers("pubmed/memsum/val_*")
    options = {"encoder": MINILM, "tuned": True, "precision": fastest_precision(), "rate": 1e-4}
    peer = Entrant("PyTorch, tuned, on MiniLM", "bertsum", given.peers, **options)
    steps = parts(chunks(train, MINILM, per_chunk=False, sentences=0), 8)
    spent, history = 0.0, []
    for part in parts(steps, -(-len(steps) // 3)):
        spent += peer.call("train", part)["seconds"]
        history.append((peer.call("summarize", validation)["output"], spent))
    theirs, spent = max(history, key=lambda entry: mean_rouge(validation, entry[0]).sum())
    ours = Entrant("ours, coverage", "coverage")
    seconds = ours.call("learn", papers(train))["seconds"]
    scores = quality(validation, ours.call("summarize", validation)["output"])
    row("Learn from 100 PubMed papers", ours.title, f"{seconds:.1f} s", "", *ours.finish(), scores)
    cells = f"{spent:.0f} s", f"{spent / seconds:.1f}x", *peer.finish()
    row("", peer.title, *cells, quality(validation, theirs))


def scoring(given: argparse.Namespace) -> None:
    for precision in dict.fromkeys([fastest_precision(), "float32"]):
        options = {"encoder": given.encoder, "precision": precision}
        entrants = [
            Entrant("ours", "bertsum", **options),
            Entrant("PyTorch, tuned", "bertsum", given.peers, tuned=True, **options),
        ]
        turns = parts(papers(TESTS[0]), 2, given.turns + 1)
        work = f"Score with BERTSUM in {precision}"
        race(work, entrants, "summarize", turns, words, "words", quality)


def modernbert(given: argparse.Namespace) -> None:
    """A turn is one paper, or one step on a chunk of one. Neither side has attention dropout."""
    length, options = 4096, {"encoder": given.modernbert, "precision": fastest_precision()}
    torch = partial(Entrant, "PyTorch, tuned", "bertsum", given.peers, tuned=True, length=length)
    settings = {"examples.max_tokens": length, "encoder.attention_dropout": 0, "encoder.dropout": 0}
    long = chunks("arxiv/memsum/train_*", given.modernbert, length)
    steps = parts([chunk for chunk in long if len(chunk["tokens"]) > 3072], 1, given.turns + 1)
    entrants = [Entrant("ours", "trainer", settings=settings, **options), torch(**options)]
    race("Train ModernBERT at 4,096", entrants, "train", parts(steps, 1), tokens, "tokens")
    entrants = [Entrant("ours", "bertsum", length=length, **options), torch(**options)]
    turns = parts(papers(TESTS[1]), 1, given.turns + 1)
    race("Score with ModernBERT at 4,096", entrants, "summarize", turns, words, "words", quality)


def summarizing(given: argparse.Namespace) -> None:
    peers = {"lexrank": ("sumy's LexRank", 40), "miller": ("bert-extractive-summarizer", 2)}
    for kind, (title, size) in peers.items():
        entrants = [Entrant("ours, general", "general"), Entrant(title, kind, given.peers)]
        turns = parts(papers(*TESTS), size, given.turns + 1)
        work = f"Summarize {sum(map(len, turns[1:]))} papers"
        race(work, entrants, "summarize", turns, words, "words", quality)


def counting(given: argparse.Namespace) -> None:
    cores, turns = os.sched_getaffinity(0), parts(papers(*TESTS), 40)
    os.sched_setaffinity(0, [min(cores)])

    def entrants(package: str) -> list[Entrant]:
        title = package.replace("_", "-")
        return [Entrant("ours", "rouge"), Entrant(title, "rouge", given.peers, package=package)]

    pair = entrants("rouge_score_rs")
    race("Oracle labels, one core", pair, "label", turns, lambda _: 1, "papers", quality)
    # Against the fast peer, one pass over a turn would be too short to time.
    for package, passes in (("rouge_score_rs", 50), ("rouge_score", 1)):
        pair = entrants(package)
        leads = [[paper | {"text": paper["text"][:7]} for paper in turn] * passes for turn in turns]
        race("ROUGE, one core", pair, "score", leads, lambda _: 1, "summaries")
        np.testing.assert_allclose(*([reply["output"] for reply in e.replies] for e in pair), 1e-12)
    os.sched_setaffinity(0, cores)


def starting(given: argparse.Namespace) -> None:
    extsum = Path(sys.executable).with_name("extsum")
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as paper:
        print(*papers(TESTS[1])[0]["text"], file=paper, flush=True)
        commands = {
            "`extsum summarize` on one paper": [extsum, "summarize", paper.name],
            "`extsum --help`": [extsum, "--help"],
            "`import jax, flax.linen`": [sys.executable, "-c", "import jax, flax.linen"],
        }
        runs = np.array([list(map(measure, commands.values())) for _ in range(9)])[1:]
    times, _, statuses = runs.transpose(2, 0, 1)
    assert not statuses.any()
    for title, own in zip(commands, times.T, strict=True):
        share = f"takes {lead(own, times[:, -1])}" if "extsum" in title else ""
        row("Whole process", title, f"{own.mean():.2f} s", share, "", "", "")


def main() -> None:
    works = {
        "dialogsum": lambda given: training(given, "DialogSum", "dialogsum/dialogsum.train.*"),
        "arxiv": lambda given: training(given, "arXiv", "arxiv/memsum/train_*"),
        "modernbert": modernbert,
        **{work.__name__: work for work in (learning, scoring, summarizing, counting, starting)},
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", help="the Python of the peers' venv")
    parser.add_argument("--only", nargs="+", choices=works, default=works)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--modernbert", default="answerdotai/ModernBERT-base")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--turns", type=int, default=3)
    given = parser.parse_args()
    print(HEADER)
    for name in given.only:
        works[name](given)


if __name__ == "__main__":
    main()
