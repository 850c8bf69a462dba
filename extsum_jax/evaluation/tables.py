"""Rows of text as a table in Markdown, CSV or LaTeX."""

import csv
import io
import re
from collections.abc import Sequence

from extsum_jax.system.terminal import printable

Rows = Sequence[Sequence[str]]
_MARKUP = re.compile(r"([\\`*<>\[\]|])")
_LONGEST_UNWRAPPED = 22  # characters of a name in LaTeX
_FORMULA = re.compile(r"\s*(?!-[\d.]+\Z)[=+\-@]")
# After a row's end, [ and * would be read as its options; -- would become a dash.
_LATEX = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"/": r"\slash{}"}  # where a long path may wrap
)


def markdown_table(rows: Rows) -> str:
    """The first row is the header. Columns are padded, so that it also reads in a terminal."""
    # Only names, in the header and the first column, come from users.
    cells = [
        [markdown_text(cell) if not (row and column) else cell for column, cell in enumerate(line)]
        for row, line in enumerate(rows)
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def csv_table(rows: Rows) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if _FORMULA.match(cell) else cell for cell in line] for line in rows
    )
    return text.getvalue()


def latex_table(rows: Rows, caption: str) -> str:
    """A table environment that needs no package."""
    header, *body = (" & ".join(map(_latex_text, line)) + r" \\" for line in rows)
    names = r"p{0.25\linewidth}" if max(len(line[0]) for line in rows) > _LONGEST_UNWRAPPED else "l"
    lines = [
        *(r"\begin{table}", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"),
        rf"\begin{{tabular}}{{{names}{'r' * (len(rows[0]) - 1)}}}",
        *(r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"),
        *(rf"\caption{{{_latex_text(caption)}}}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def markdown_text(name: str) -> str:
    return _MARKUP.sub(r"\\\1", _one_line(name))


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
