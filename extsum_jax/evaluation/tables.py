"""Rows of text as a Markdown table or as CSV."""

import csv
import io
import re
from collections.abc import Sequence

from extsum_jax.system.terminal import printable

Rows = Sequence[Sequence[str]]
_MARKUP = re.compile(r"([\\`*<>\[\]|])")


def markdown_table(rows: Rows) -> str:
    """The first row is the header. Columns are padded, so that it also reads in a terminal."""
    # Only names, in the header and the first column, come from users.
    cells = [
        [_escaped(cell) if not (row and column) else cell for column, cell in enumerate(line)]
        for row, line in enumerate(rows)
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def csv_table(rows: Rows) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell for cell in line]
        for line in rows
    )
    return text.getvalue()


def _escaped(name: str) -> str:
    return _MARKUP.sub(r"\\\1", printable(" ".join(name.split())))
