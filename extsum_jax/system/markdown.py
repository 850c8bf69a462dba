"""Text from files, kept as text in Markdown's lines and tables."""

import re
from collections.abc import Sequence

from extsum_jax.system.terminal import printable_line

# What CommonMark or GitHub could take for markup. An underscore inside a word is none.
_MARKUP = re.compile(r"[\\`*\[\]~$#|]|&(?=\w+;)|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", printable_line(text))
    return re.sub("<(?! )", "&lt;", escaped)  # older dialects open a tag even after a backslash


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Columns are padded, so that it also reads in a terminal."""
    cells = [list(map(markdown_text, row)) for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)
