"""CSV, TSV and Parquet rows as records."""

import ast
import csv
import json
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from extsum_jax.corpora.fields import column_key
from extsum_jax.corpora.paths import format_suffix
from extsum_jax.corpora.streams import Place, Record, open_bytes, text_lines
from extsum_jax.errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 30
_PARQUET_BATCH_ROWS = 128
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_ITEM = re.compile(rf"{_STRING}|\d+(?:\.\d*)?|None|null")
_LIST_CELL = re.compile(rf"\[\s*(?:(?>{_ITEM.pattern})[\s,]*+)++\]")
_QUOTE_CLOSED_EARLY = re.compile(r'"(?:[^"]|"")*+"[^"]')


def delimited_records(path: Path, expected: Collection[str]) -> Iterator[tuple[Place, Record]]:
    """The rows under the header, which is the line that holds the most `expected` names."""
    csv.field_size_limit(2**31 - 1)
    lines = enumerate(text_lines(path), 1)
    opening = list(islice(lines, _HEADER_SEARCH_LINES))
    if not any(line.strip() for _, line in opening):
        return
    usual = "\t" if format_suffix(path) == ".tsv" else ","
    start, separator = _find_header([line for _, line in opening], usual, expected)
    rows = _rows(str(path), chain(opening[start:], lines), separator)
    place, header = next(rows)
    names = [name.strip() for name in header]
    keys = [column_key(name) for name in names]
    if repeated := [key for key in keys if key in expected and keys.count(key) > 1]:
        raise InputError(f"{place}: two columns are named {repeated[0]!r}; rename one")
    width = max((index + 1 for index, name in enumerate(names) if name), default=0)
    for place, row in rows:
        if row == header:  # files that were joined end to end
            continue
        if len(row) < width or any(cell.strip() for cell in row[len(names) :]):
            raise InputError(
                f"{place}: {len(row)} cells under a header of {width}; put double quotes round"
                f" cells that hold {separator!r} or a line break, and remove notes below the table"
            )
        yield place, {name: _cell(cell) for name, cell in zip(names, row, strict=False) if name}


def parquet_records(path: Path) -> Iterator[tuple[Place, Record]]:
    import pyarrow.parquet  # slow to import, and only this format needs it

    with open_bytes(path) as stream:
        try:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            batches = table.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False)
            for number, row in enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1):
                yield Place(str(path), number, "row"), row
        except pyarrow.ArrowException as error:
            raise InputError(f"{path}: not a readable Parquet file ({error})") from None


def _find_header(lines: list[str], usual: str, expected: Collection[str]) -> tuple[int, str]:
    """The header's index and separator. With no known name, the first line's likeliest."""

    def merit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        index, separator = candidate
        cells = next(csv.reader([lines[index]], delimiter=separator, skipinitialspace=True))
        return len(set(map(column_key, cells)).intersection(expected)), -index, len(cells)

    filled = [index for index, line in enumerate(lines) if line.strip(_SEPARATORS + " \r\n")]
    return max(((i, mark) for i in filled or [0] for mark in usual + _SEPARATORS), key=merit)


def _rows(
    name: str, lines: Iterator[tuple[int, str]], separator: str
) -> Iterator[tuple[Place, list[str]]]:
    """Rows that hold anything, each with the line it starts on."""
    continuation = (line for _, line in lines)
    for number, line in lines:
        place = Place(name, number)
        row = line.rstrip("\r\n").split(separator)
        # Many TSV files are never quoted, so a cell may open with a quotation of its own.
        if separator != "\t" or not any(map(_QUOTE_CLOSED_EARLY.match, row)):
            text = chain([line], continuation)
            try:
                row = next(
                    csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
                )
            except csv.Error:
                raise InputError(
                    f'{place}: a quoted cell does not close properly; write " inside one as ""'
                ) from None
        if any(cell.strip() for cell in row):
            yield place, row


def _cell(cell: str) -> Any:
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
