"""Rows of text as a table in CSV or LaTeX."""

import csv
import io
import re
from collections.abc import Sequence

from extsum_jax.system.terminal import printable_line

Rows = Sequence[Sequence[str]]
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


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable_line(text).translate(_LATEX))
