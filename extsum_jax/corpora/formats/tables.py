"""What CSV files and spreadsheets share: a header to be found, and cells under it."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from extsum_jax.corpora.columns import is_prose
from extsum_jax.corpora.fields import column_key
from extsum_jax.corpora.streams import Position, Row
from extsum_jax.errors import InputError

HEADER_SEARCH_ROWS = 30
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_ITEM = re.compile(rf"{_STRING}|\d+(?:\.\d*)?|None|null")
_LIST_CELL = re.compile(rf"\[\s*(?:(?>{_ITEM.pattern})[\s,]*+)++\]")
_DATA = re.compile(r"\A\s*[A-Z]{0,4}[-#]?\d+\s*\Z|\n")  # a number or code, or several lines

Cells = list[str]


def header_merits(rows: Sequence[Cells], expected: Collection[str]) -> dict[int, tuple[int, ...]]:
    """By index, how like a header each row that may be one is. The first item counts known names.

    Titles and notes may stand above a header. A row of data may hold a word like "report".
    """
    merits: dict[int, tuple[int, ...]] = {}
    widest = 0
    for index, cells in enumerate(rows):
        width = filled_width(cells)
        has_data = any(_DATA.search(cell) or is_prose(cell) for cell in cells)
        if width and not (has_data and width <= widest):
            known = len(set(map(column_key, cells)).intersection(expected))
            merits[index] = (known, not has_data, width) if known else (0, 0, 0)
        widest = max(widest, width)
    return merits


def filled_width(cells: Cells) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def table_rows(
    position: Position,
    header: Cells,
    body: Iterable[tuple[Position, Cells | InputError]],
    expected: Collection[str],
    remedy: str = "",
) -> Iterator[Row]:
    """The records under a header. `remedy` is for a row with the wrong number of cells."""
    names = [name.strip() for name in header]
    keys = [key for key in map(column_key, names) if key in expected]
    if repeated := [key for key in set(keys) if keys.count(key) > 1]:
        raise InputError(f"{position}: two columns are named {min(repeated)!r}; rename one")
    width = filled_width(header)
    for position, cells in body:
        if isinstance(cells, InputError):
            yield position, cells
        elif not filled_width(cells) or [cell.lstrip("\ufeff") for cell in cells] == header:
            continue  # the header recurs in files that were joined end to end
        elif len(cells) < width or filled_width(cells) > len(names):
            problem = f"{len(cells)} cells under a header of {width}"
            yield position, InputError(f"{position}: {problem}; {remedy}")
        else:
            yield position, {n: _value(cell) for n, cell in zip(names, cells, strict=False) if n}


def _value(cell: str) -> Any:
    """pandas and `datasets` write a list into a cell as JSON, Python or NumPy prints it."""
    if not _LIST_CELL.fullmatch(cell):
        return cell
    try:
        return json.loads(cell)
    except ValueError:
        try:
            return [ast.literal_eval(item) for item in _ITEM.findall(cell)]
        except (ValueError, SyntaxError):
            return cell
