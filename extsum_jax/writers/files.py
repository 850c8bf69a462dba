"""Saves summaries in a file, which appears only once it is whole, and never in an input's place."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.summary import AnySummary, JointSummary
from extsum_jax.system.storage import (
    Location,
    is_descriptor,
    is_remote,
    open_for_writing,
    partial_path,
)
from extsum_jax.writers.formats import writer_for


def save(
    summaries: AnySummary | Iterable[AnySummary],
    path: Location,
    *,
    format: str | None = None,
    scores: bool = False,
) -> None:
    """Write one summary, or a stream of them, in the format that the path's suffix names.

    `format` overrides the suffix, and `scores` adds every sentence's score, as the flags do.
    """
    target = checked_output(path, format)
    given = [summaries] if isinstance(summaries, AnySummary) else summaries
    write = writer_for(Path(path), format)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(target.parent)
    try:
        with partial.open("wb") as file:
            if target.exists():
                shutil.copymode(target, partial)  # a private file stays private
            write(_none_read_from(target, given), file, scores)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def checked_output(path: Location, format: str | None, inputs: Iterable[Path | int] = ()) -> Path:
    """Where the path leads, if that can be written and is none of these files or descriptors."""
    if is_remote(path):
        raise InputError(f"{path}: name a local file, and copy it to the bucket afterwards")
    named = Path(os.path.expanduser(path))  # noqa: PTH111  # pathlib fails on "~notes.md"
    if is_descriptor(named):  # which may lead to a log that is being appended to
        raise InputError(f"{path} is a stream; name a file, or leave out --output to print")
    target = Path(os.path.realpath(named))
    if named.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device; name a file")
    _refuse_if_among(target, inputs)
    writer_for(Path(path), format)
    if target.suffix.lower() == ".pdf" and target.exists() and target.stat().st_size:
        from extsum_jax.writers.pdf import is_highlighted_copy

        # As after `--output *.pdf`, which the shell makes the first paper's name.
        if not is_highlighted_copy(target.read_bytes()):
            raise InputError(
                f"{path} was not written by extsum, or has been edited; "
                "move it, or name another output"
            )
    open_for_writing(epath.Path(target.parent))
    return target


def _none_read_from(target: Path, summaries: Iterable[AnySummary]) -> Iterator[AnySummary]:
    for summary in summaries:
        if not isinstance(summary, AnySummary):
            raise InputError(f"save takes summaries, not a {type(summary).__name__}")
        parts = summary.parts if isinstance(summary, JointSummary) else [summary]
        _refuse_if_among(target, (part.document.path for part in parts if part.document.path))
        yield summary


def _refuse_if_among(target: Path, inputs: Iterable[Path | int]) -> None:
    for each in inputs:
        with suppress(OSError):  # one of the two does not exist
            if os.path.samestat(target.stat(), os.stat(each)):  # noqa: PTH116  # or a descriptor
                raise InputError(f"{target} is an input, and would be lost; name another output")
