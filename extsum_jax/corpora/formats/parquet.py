"""Parquet rows as records."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import IO

from extsum_jax.corpora.streams import MAX_RECORD_CHARACTERS, Position, Row, too_long
from extsum_jax.errors import InputError

_BATCH_ROWS = 16


def parquet_rows(name: str, stream: IO[bytes], expected: Collection[str]) -> Iterator[Row]:
    import pyarrow.parquet  # slow to import, and only this format needs it

    try:
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        first = 1
        for group in map(table.metadata.row_group, range(table.num_row_groups)):
            if group.total_byte_size > MAX_RECORD_CHARACTERS * max(1, group.num_rows):
                raise too_long(Position(name, first, "row"))
            first += group.num_rows
        batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
        for number, record in enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1):
            yield Position(name, number, "row"), record
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{name}: not a readable Parquet file ({error})") from None
