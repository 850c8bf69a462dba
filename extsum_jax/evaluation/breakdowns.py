"""Tables that take a score apart: by precision and recall, by position and by document length."""

from collections.abc import Sequence

import numpy as np

from extsum_jax.evaluation.measures import TENTHS
from extsum_jax.evaluation.systems import Reference, SystemResult
from extsum_jax.evaluation.tables import Rows

_LENGTH_BANDS = 5
_FEWEST_IN_BAND = 5  # documents


def summary_rows(systems: Sequence[SystemResult], references: Sequence[Reference]) -> Rows:
    """Precision, recall, length and redundancy, with the references' own as a yardstick."""
    header = [f"{name} {kind}" for name in ("R-1", "R-2") for kind in ("precision", "recall")]
    rows = [["System", *header, "Words", "Redundancy"]]
    for system in systems:
        means = np.stack([system.precision.mean(0), system.recall.mean(0)], axis=1)[:2].ravel()
        lengths = f"{system.words.mean():.0f}", f"{system.redundancy.mean():.1f}%"
        rows.append([system.name, *(f"{mean:.1f}" for mean in means), *lengths])
    words, redundancy = np.mean([(each.words, each.redundancy) for each in references], axis=0)
    return [*rows, ["reference", *[""] * len(header), f"{words:.0f}", f"{redundancy:.1f}%"]]


def position_rows(systems: Sequence[SystemResult]) -> Rows:
    """The share of each system's picks in each tenth of their documents."""
    header = ["first tenth", *map(str, range(2, TENTHS)), "last tenth"]
    if any(system.positions[-1] for system in systems):
        header.append("not in the text")
    shares = [100 * system.positions / max(1, system.positions.sum()) for system in systems]
    return [
        ["System", *header],
        *(
            [system.name, *(f"{share:.0f}%" for share in own[: len(header)])]
            for system, own in zip(systems, shares, strict=True)
        ),
    ]


def length_rows(systems: Sequence[SystemResult], references: Sequence[Reference]) -> Rows:
    """R-1 / R-2 and words, in bands of about equally many documents."""
    lengths = np.array([each.document_words for each in references])
    count = min(_LENGTH_BANDS, max(1, len(lengths) // _FEWEST_IN_BAND))
    band = np.searchsorted(np.quantile(lengths, np.arange(1, count) / count), lengths)
    bands = [band == number for number in np.unique(band)]
    rows = [
        ["Document words", *(f"{lengths[b].min():,} to {lengths[b].max():,}" for b in bands)],
        ["Summaries", *(f"{inside.sum():,}" for inside in bands)],
    ]
    for system in systems:
        values = np.array(
            [(s["rouge"]["rouge1"], s["rouge"]["rouge2"], s["words"]) for s in system.predictions]
        )
        cells = ["{:.1f} / {:.1f} ({:.0f})".format(*values[inside].mean(0)) for inside in bands]
        rows.append([system.name, *cells])
    return rows
