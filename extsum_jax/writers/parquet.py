"""Summaries as Parquet: a row for each, with the JSON form's fields and the summary's text."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from extsum_jax.summary import AnySummary

_ROWS_PER_GROUP = 1000
_SPAN = {"text": pa.string(), "score": pa.float64(), "start": pa.int64(), "end": pa.int64()}
_PLACE = {"section": pa.string(), "page": pa.int64(), "speaker": pa.string(), "time": pa.string()}
_SENTENCES = pa.list_(pa.struct({"index": pa.int64(), **_SPAN, **_PLACE, "document": pa.string()}))
_COLUMNS = {
    "id": pa.string(),
    "documents": pa.list_(pa.string()),
    "title": pa.string(),
    "query": pa.string(),
    "answered": pa.bool_(),
    "summary": pa.string(),
    "sentences": _SENTENCES,
    "passages": pa.list_(pa.struct(_SPAN)),
    "sections": pa.list_(pa.struct({"title": pa.string(), "indices": pa.list_(pa.int64())})),
}
_SCORE_COLUMNS = {"scores": _SENTENCES, "source": pa.string(), "sources": pa.list_(pa.string())}


def write_parquet(summaries: Iterable[AnySummary], file: IO[bytes], scores: bool) -> None:
    """The schema is fixed, so that the files of one job can be read as one table."""
    schema = pa.schema(_COLUMNS | _SCORE_COLUMNS if scores else _COLUMNS)
    rows = (summary.to_dict(scores) | {"summary": summary.text} for summary in summaries)
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            # A file's name may hold bytes that are not Unicode, which Arrow refuses.
            unicode = json.loads(json.dumps(group, ensure_ascii=False).encode(errors="replace"))
            writer.write_table(pa.Table.from_pylist(unicode, schema))
