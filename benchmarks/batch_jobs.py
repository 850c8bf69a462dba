"""Batch jobs and a service, as whole processes. docs/performance.md has the tables.

python benchmarks/batch_jobs.py peers/bin/python [--only WORK...] [--scale 0.1]
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from race import Entrant, measure, row

import extsum_jax
from extsum_jax.config import data_path
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.entry import Entry

PAPERS = "pmc_trials/train.*"
_PEERS_PAPERS = 200  # sumy would take four minutes over all


def entries(*patterns: str) -> Iterator[Entry]:
    corpora = (Corpus(data_path(pattern), need_references=False) for pattern in patterns)
    return chain.from_iterable(corpus.entries() for corpus in corpora)


def records_file(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path


def summarize(path: Path, *flags: str) -> tuple[float, float]:
    """Seconds, and the gigabytes of the largest process."""
    command = [sys.executable, "-m", "extsum_jax", "summarize", path, "--format", "json", *flags]
    seconds, gigabytes, status = measure(command)
    assert status == 0
    return seconds, gigabytes


def short_records(given: argparse.Namespace, folder: Path) -> None:
    """Three consecutive sentences each, of case reports, articles and papers. They overlap."""
    texts = (entry.text for entry in entries("clinical_cases/train.*", "enwiki/train.*", PAPERS))
    split = (re.split(r"(?<=[a-z]\.)\s+(?=[A-Z])", text) for text in texts)
    threes = (" ".join(each[i : i + 3]) for each in split for i in range(len(each) - 2))
    counts = [round(count * given.scale) for count in (2_000, 8_000, 200_000)]
    records = list(islice(filter(lambda text: len(text) < 600, threes), counts[-1]))
    assert len(records) == counts[-1]
    words = np.mean([len(text.split()) for text in records])
    summarize(records_file(folder / "short.jsonl", records[:500]))  # compiles
    for count in counts:
        seconds, gigabytes = summarize(records_file(folder / "short.jsonl", records[:count]))
        work = f"{count:,} records of {words:.0f} words"
        row(work, "general", f"{seconds:.1f} s", f"{gigabytes:.2f}", "")
    least, gigabytes = summarize(folder / "short.jsonl", "--model", "lead")
    row("", "lead", f"{least:.1f} s", f"{gigabytes:.2f}", f"general takes {seconds / least:.1f}x")


def chat_logs(given: argparse.Namespace, folder: Path) -> None:
    def turns(*patterns: str) -> Iterator[str]:
        return (line for entry in entries(*patterns) for line in entry.text.splitlines())

    said = (turn.partition(": ")[2].split() for turn in turns("dialogsum/dialogsum.train.*"))
    terse = (f"{('Ana', 'Bo')[i % 2]}: {word}" for i, word in enumerate(chain.from_iterable(said)))
    kinds = {
        "a book": turns("enwiki/train.*"),
        "a chat log": turns("dialogsum/dialogsum.train.*"),
        "a chat log of one-word turns": terse,
    }
    size = round(1_700_000 * given.scale)
    for kind, lines in kinds.items():
        (path := folder / "long.txt").write_text("\n".join(islice(lines, size // 5))[:size])
        seconds, gigabytes = summarize(path)
        row(
            f"{size / 1e6:.1f} MB, with compiling", kind, f"{seconds:.1f} s", f"{gigabytes:.2f}", ""
        )


def raw_papers(given: argparse.Namespace, folder: Path) -> None:
    """We are timed with our start, reading and splitting, and sumy without."""
    papers = list(islice(entries(PAPERS), round(2_000 * given.scale)))
    path = records_file(folder / "papers.jsonl", (paper.text for paper in papers))
    words = [len(paper.text.split()) for paper in papers]
    sample = range(0, len(papers), max(len(papers) // round(_PEERS_PAPERS * given.scale), 1))
    peer = Entrant("sumy's LexRank", "lexrank", given.peers)
    summarize(path)  # compiles
    ours, theirs = [], []
    for turn in (sample[::2], sample[1::2]):
        ours.append(summarize(path))
        split = [{"text": papers[index].body().texts} for index in turn]
        theirs.append(peer.call("summarize", split)["seconds"])
    seconds, gigabytes = np.mean(ours, axis=0)
    speed, their_speed = sum(words) / seconds, sum(words[i] for i in sample) / sum(theirs)
    cells = f"{seconds:.1f} s, {speed:,.0f} words/s", f"{gigabytes:.2f}", ""
    row(f"{len(papers):,} raw papers", "general", *cells)
    cells = f"{their_speed:,.0f} words/s", peer.finish()[0], f"we lead {speed / their_speed:.1f}x"
    row(f"{len(sample)} of them, ready-split", peer.title, *cells)


def service(given: argparse.Namespace, folder: Path) -> None:
    """Short and long papers, one at a time, in this process and with an empty cache."""
    os.environ["EXTSUM_CACHE"] = str(folder)
    kinds = (islice(entries(each), 50) for each in ("pmc_trials/test.*", "elife/train.*"))
    papers = [entry.text for pair in zip(*kinds, strict=True) for entry in pair]
    model, times = extsum_jax.load(), [time.perf_counter()]
    model.warm_up()
    for paper in papers:
        times.append(time.perf_counter())
        model(paper)
    warming, *waits = np.diff([*times, time.perf_counter()])
    row("`warm_up()`", "general", f"{warming:.1f} s", "", "")
    cells = f"median {np.median(waits):.3f} s", "", f"the slowest takes {max(waits):.3f} s"
    row(f"Then {len(papers)} papers, one by one", "general", *cells)


def main() -> None:
    works = {work.__name__: work for work in (short_records, chat_logs, raw_papers, service)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", help="the Python of the peers' venv")
    parser.add_argument("--only", nargs="+", choices=works, default=works)
    parser.add_argument("--scale", type=float, default=1, help="of the inputs' sizes")
    given = parser.parse_args()
    print("| Work | Entrant | Time | Peak GB | Note |\n|---|---|---|---|---|")
    for name in given.only:
        with tempfile.TemporaryDirectory() as folder:
            works[name](given, Path(folder))


if __name__ == "__main__":
    main()
