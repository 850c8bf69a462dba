"""F1 against the sentences that AMI's annotators chose, taking as many as they did.

python benchmarks/meeting_labels.py [MODEL ...]
"""

import sys

import numpy as np
from kinds import read
from race import row

import extsum_jax
from extsum_jax.evaluation.statistics import mean_interval
from extsum_jax.rouge.words import count_words


def main(*names: str) -> None:
    meetings = read("ami", "validation", 200)
    labels = [np.array(meeting.labels) > 0.5 for meeting in meetings]
    counts = [int(own.sum()) for own in labels]
    lengths = [np.array(list(map(count_words, meeting.texts))) for meeting in meetings]
    longest = [np.argsort(-own, kind="stable")[:k] for own, k in zip(lengths, counts, strict=True)]
    systems = {"The longest sentences": longest}
    for name in names or ["general"]:
        model = extsum_jax.load(name)
        for strategy in ("coverage", "rank"):
            systems[f"{name}, {strategy}"] = [
                np.array(model(meeting, sentences=count, strategy=strategy).indices)
                for meeting, count in zip(meetings, counts, strict=True)
            ]
    row("System", "F1", "Gain")
    first = None
    for name, picks in systems.items():
        pairs = zip(labels, picks, strict=True)
        scores = np.array([[200 * own[at].sum() / (own.sum() + len(at))] for own, at in pairs])
        first = scores if first is None else first
        gain = "{:+.1f} ({:+.1f} to {:+.1f})".format(*mean_interval(scores - first)[0])
        row(name, f"{scores.mean():.1f}", "" if scores is first else gain)


if __name__ == "__main__":
    main(*sys.argv[1:])
