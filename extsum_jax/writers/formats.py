"""Every output format, and the suffixes that name it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from extsum_jax.config import require_choice
from extsum_jax.errors import InputError
from extsum_jax.page import render_joint_page, render_page
from extsum_jax.summary import AnySummary, JointSummary, Summary
from extsum_jax.writers.markdown import markdown_lines
from extsum_jax.writers.text import json_lines, json_value, text_lines

# Each takes the summaries, and whether to give every sentence's score.
Lines = Callable[[Iterable[AnySummary], bool], Iterator[str]]
Write = Callable[[Iterable[AnySummary], IO[bytes], bool], None]


def _html_lines(summaries: Iterable[AnySummary], scores: bool) -> Iterator[str]:
    listed = list(summaries)
    singles = [summary for summary in listed if isinstance(summary, Summary)]
    if len(singles) == len(listed):
        yield render_page(singles)
    elif isinstance(joint := listed[0], JointSummary) and len(listed) == 1:
        yield render_joint_page(joint)
    else:
        raise InputError("a summary of several documents needs a page of its own")


def _encoded(lines: Lines) -> Write:
    return lambda summaries, file, scores: file.writelines(
        f"{line}\n".encode(errors="backslashreplace") for line in lines(summaries, scores)
    )


def _write_parquet(summaries: Iterable[AnySummary], file: IO[bytes], scores: bool) -> None:
    from extsum_jax.writers.parquet import write_parquet

    write_parquet(summaries, file, scores)


def _write_pdf(summaries: Iterable[AnySummary], file: IO[bytes], scores: bool) -> None:
    from extsum_jax.writers.pdf import write_pdf

    write_pdf(summaries, file)


# What can be printed, by the name that --format gives it.
PRINTED: dict[str, Lines] = {
    "text": text_lines,
    "json": json_lines,
    "markdown": markdown_lines,
    "html": _html_lines,
}
_BY_SUFFIX: dict[str, Write] = {
    ".txt": _encoded(text_lines),
    ".json": _encoded(json_value),
    ".jsonl": _encoded(json_lines),
    ".ndjson": _encoded(json_lines),
    ".md": _encoded(markdown_lines),
    ".markdown": _encoded(markdown_lines),
    ".html": _encoded(_html_lines),
    ".htm": _encoded(_html_lines),
    ".parquet": _write_parquet,
    ".pdf": _write_pdf,
}


def writer_for(path: Path, format: str | None) -> Write:
    """The named format's writer, or else the suffix's."""
    if format:
        require_choice("format", format, PRINTED)
        return _encoded(PRINTED[format])
    if path.suffix.lower() not in _BY_SUFFIX:
        raise InputError(f"{path}: end the name in one of {' '.join(_BY_SUFFIX)}, or give --format")
    return _BY_SUFFIX[path.suffix.lower()]
