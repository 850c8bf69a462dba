"""Whether a frozen encoder makes a teacher: the same head and sample with and without one.

python benchmarks/teacher.py WORKDIR [DOCUMENTS]
"""

import sys
from pathlib import Path

import numpy as np
from kinds import read
from race import row
from unseen_kinds import SCORED, trained

import extsum_jax
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.rouge.scoring import rouge


def main(workdir: str, size: str = "800") -> None:
    documents = [
        document
        for corpus, count in SCORED.values()
        for document in read(corpus, "validation", count // 3)
    ]
    models = {
        "No encoder": trained(Path(workdir, "every_kind"), int(size)),
        "Frozen MiniLM": trained(Path(workdir, "teacher"), int(size), config="coverage_teacher"),
        "general": extsum_jax.load(),
    }
    row(f"{len(documents)} validation documents", "R-1 / R-2", "R-1 difference", "R-2 difference")
    first = None
    for name, model in models.items():
        summaries = model.pipe(documents)
        scores = np.array(
            [rouge(s.document, s.text.splitlines(), ("rouge1", "rouge2")) for s in summaries]
        )
        first = scores if first is None else first
        gains = ["{:+.1f} ({:+.1f} to {:+.1f})".format(*g) for g in mean_interval(scores - first)]
        row(
            name, "{:.1f} / {:.1f}".format(*scores.mean(0)), *(gains if scores is not first else ())
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
