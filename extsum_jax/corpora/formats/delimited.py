"""CSV and TSV rows as records."""

import csv
import logging
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import IO

from extsum_jax.corpora.columns import is_prose
from extsum_jax.corpora.formats.tables import HEADER_SEARCH_ROWS, Cells, header_merits, table_rows
from extsum_jax.corpora.paths import format_suffix
from extsum_jax.corpora.streams import MAX_RECORD_CHARACTERS, Position, Row, text_lines, too_long
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 100_000  # characters
_QUOTE_CLOSED_EARLY = re.compile(r'"(?:[^"]|"")*+"[^"]')


def delimited_rows(name: str, stream: IO[bytes], expected: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    lines = text_lines(name, stream)
    opening: list[str] = []
    for line in islice(lines, HEADER_SEARCH_ROWS):
        opening.append(line)
        if len(line) > _LONGEST_HEADER:
            break
    usual = "\t" if format_suffix(name) == ".tsv" else ","
    if not (found := _find_header(opening, usual, expected)):
        if any(line.strip(_SEPARATORS + " \r\n") for line in lines):
            raise InputError(f"{name}: no header in the first {HEADER_SEARCH_ROWS} lines")
        return
    start, end, separator, header = found
    body = _Body(name, chain(opening[end:], lines), separator, len(header)).rows(end + 1)
    remedy = (
        f"put double quotes round cells that hold {separator!r} or a line break,"
        " and remove notes below the table"
    )
    yield from table_rows(Position(name, start + 1), header, body, expected, remedy)


def _find_header(
    lines: list[str], usual: str, expected: Collection[str]
) -> tuple[int, int, str, Cells] | None:
    """The lines it starts and ends at, its separator and its cells."""
    candidates = []
    for separator in usual + _SEPARATORS.replace(usual, ""):
        cut = (line[:_LONGEST_HEADER] for line in lines)
        reader = csv.reader(cut, delimiter=separator, skipinitialspace=True)
        parsed = [(cells, reader.line_num) for cells in reader]
        rows = [cells if "".join(cells).strip(_SEPARATORS) else [] for cells, _ in parsed]
        ends = [0, *(end for _, end in parsed)]
        for i, merit in header_merits(rows, expected).items():
            header = ends[i], ends[i + 1], separator, rows[i]
            candidates.append(((*merit, -ends[i], len(rows[i])), header))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


class _Body:
    """The lines under a header. Those that a stray quote took for one cell are read again."""

    def __init__(self, name: str, lines: Iterator[str], separator: str, width: int) -> None:
        self._name, self._lines, self._separator, self._width = name, lines, separator, width
        self._returned: deque[str] = deque()

    def rows(self, number: int) -> Iterator[tuple[Position, Cells | InputError]]:
        while line := self._next_line():
            if line.isspace():
                number += 1
                continue
            position = Position(self._name, number)
            cells, count = self._row(position, line)
            yield position, cells
            number += count

    def _row(self, position: Position, line: str) -> tuple[Cells | InputError, int]:
        """The row that starts with this line, and how many lines it takes."""
        plain, is_tabs = self._unquoted(line), self._separator == "\t"
        # Many TSV files are never quoted, so a cell may open with a quotation of its own.
        if is_tabs and any(map(_QUOTE_CLOSED_EARLY.match, plain)):
            return plain, 1
        taken = [line]
        lines = self._continued(position, taken)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            if len(taken) == 1 or not self._are_rows(taken):
                return cells, len(taken)
        except csv.Error:
            pass
        self._returned.extendleft(reversed(taken[1:]))
        if len(plain) == self._width and (is_tabs or self._are_rows(taken)):
            logger.warning("%s: a quote that opens a cell is read as part of its text", position)
            return plain, 1
        problem = 'a quoted cell does not close properly; write " inside one as ""'
        return InputError(f"{position}: {problem}"), 1

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether each line is a whole row, and all begin alike: with a number, for instance."""
        rows = [self._unquoted(line) for line in lines if line.strip()]
        if len(rows) < 2 or self._width < 2 or any(len(row) != self._width for row in rows):
            return False
        shapes = {re.sub(r"\d+", "0", row[0]) for row in rows}
        if len(shapes) == 1 and "0" in min(shapes):
            return True
        # Commas are too common in prose to be evidence alone.
        return self._separator == "\t" and all(is_prose(row[0]) for row in rows)

    def _continued(self, position: Position, taken: list[str]) -> Iterator[str]:
        size = len(taken[0])
        yield taken[0]
        while line := self._next_line():
            taken.append(line)
            size += len(line)
            if size > MAX_RECORD_CHARACTERS or len(taken) > MAX_RECORD_CHARACTERS // 30:
                raise too_long(position)
            yield line

    def _next_line(self) -> str:
        return self._returned.popleft() if self._returned else next(self._lines, "")

    def _unquoted(self, line: str) -> Cells:
        return line.rstrip("\r\n").split(self._separator)
