"""The rows of an Excel workbook as records."""

import logging
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import IO, Any

from extsum_jax.corpora.formats.tables import HEADER_SEARCH_ROWS, Cells, header_merits, table_rows
from extsum_jax.corpora.streams import Position, Row
from extsum_jax.errors import InputError
from extsum_jax.readers.limits import MAX_BINARY_FILE_BYTES, check_size

logger = logging.getLogger(__name__)


def xlsx_rows(name: str, stream: IO[bytes], expected: Collection[str]) -> Iterator[Row]:
    """Every visible sheet whose header has a known name; if none has, the first that is filled."""
    try:
        sheets = [_Sheet(name, sheet, expected) for sheet in _visible_sheets(name, stream)]
        filled = [sheet for sheet in sheets if sheet.header]
        chosen = [sheet for sheet in filled if sheet.is_known] or filled[:1]
        for sheet in filled:
            if sheet in chosen:
                yield from sheet.rows()
            else:
                logger.warning("%s: passed over, as no column's name is known", sheet.name)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"{name}: not a readable workbook ({error}); save it again as .xlsx with no password"
        ) from None


def _visible_sheets(name: str, stream: IO[bytes]) -> list[Any]:
    import openpyxl  # only this format needs it

    size = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
    check_size(name, size, MAX_BINARY_FILE_BYTES, "bytes unzipped")
    with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    return [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


class _Sheet:
    def __init__(self, file: str, sheet: Any, expected: Collection[str]) -> None:
        self.name, self._expected = f"{file}, sheet {sheet.title}", expected
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut the table
        cells = (list(map(_text, row)) for row in sheet.iter_rows(values_only=True))
        opening = list(islice(cells, HEADER_SEARCH_ROWS))
        merits = header_merits(opening, expected)
        self._start = max(merits, key=merits.__getitem__, default=0)
        self.header: Cells = opening[self._start] if merits else []
        self.is_known = bool(merits and merits[self._start][0])
        self._body = chain(opening[self._start + 1 :], cells)

    def rows(self) -> Iterator[Row]:
        width = len(self.header)
        body = (
            # A sheet's cells cannot slip into other columns, so those beyond the header are notes.
            (Position(self.name, number, "row"), (cells + [""] * width)[:width])
            for number, cells in enumerate(self._body, self._start + 2)
        )
        header = Position(self.name, self._start + 1, "row")
        return table_rows(header, self.header, body, self._expected)


def _text(value: Any) -> str:
    """Excel writes a carriage return in a cell as _x000D_."""
    return "" if value is None else str(value).replace("_x000D_", "\r")
