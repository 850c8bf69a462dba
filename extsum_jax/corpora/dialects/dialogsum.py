"""DialogSum's test table gives dialogue test_0 three rows: test_0_1, test_0_2 and test_0_3."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from extsum_jax.corpora.entry import Entry

_REFERENCE_ROW_ID = re.compile(r"((?:test|dev|train)_\d+)_\d")


def merge_reference_rows(entries: Iterable[Entry]) -> Iterator[Entry]:
    """One entry for each dialogue, with the references of all its rows."""

    def dialogue(entry: Entry) -> object:
        row = None if entry.error else _REFERENCE_ROW_ID.fullmatch(entry.id)
        return (row[1], entry.text) if row else object()

    for key, group in groupby(entries, dialogue):
        if not isinstance(key, tuple):
            yield next(group)  # alone in its group; asking for more would read ahead
            continue
        rows = list(group)
        references = tuple(reference for row in rows for reference in row.references)
        yield replace(rows[0], id=key[0], references=references) if rows[1:] else rows[0]
