"""Which files a file name, folder or glob stands for."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from extsum_jax.errors import InputError

COMPRESSION_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")


def expand_paths(spec: str | Path) -> list[Path]:
    """The files meant, sorted. Folders are searched in depth, leaving out hidden files."""
    if not str(spec):
        raise InputError("an empty path was given; name a file, a folder or a glob")
    if "://" in str(spec):
        from extsum_jax.corpora.buckets import local_copies

        return local_copies(str(spec))
    path = Path(spec).expanduser()
    matches = [path] if path.exists() else sorted(_matches(str(path)))
    visited: set[Path] = set()
    files = sorted({file for match in matches for file in _files_under(match, visited)})
    if not files:
        problem = "the folder is empty" if path.is_dir() else "no such file or folder"
        raise InputError(f"{spec}: {problem}")
    return files


def is_hidden(name: str) -> bool:
    """Dot files, and what macOS and Office leave beside the real ones."""
    return name.startswith((".", "~$", "__MACOSX"))


def format_suffix(name: str | Path) -> str:
    """The suffix that says what a file holds: ".csv" for "Data.CSV.gz"."""
    return _uncompressed(name).suffix.lower()


def bare_name(name: str | Path) -> str:
    """The file's name without its format and compression: "Data" for "Data.CSV.gz"."""
    return _uncompressed(name).stem


def _uncompressed(name: str | Path) -> Path:
    path = Path(name)
    return Path(path.stem) if path.suffix.lower() in COMPRESSION_SUFFIXES else path


def _matches(pattern: str) -> Iterator[Path]:
    """What a glob matches. Python's own ** would follow a loop of links."""
    head, stars, tail = pattern.partition("**")
    if not stars or head[-1:] not in ("", "/") or tail[:1] not in ("", "/"):
        yield from map(Path, glob.glob(pattern))  # noqa: PTH207
        return
    for top in _matches(head) if head else [Path()]:
        for folder, _ in _walk(top, set()):
            yield from _matches(glob.escape(str(folder)) + tail)


def _files_under(path: Path, visited: set[Path]) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [folder / name for folder, names in _walk(path, visited) for name in names]


def _walk(top: Path, visited: set[Path]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names, once however many links lead to it."""
    for folder, subfolders, names in os.walk(top, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        shown = [name for name in subfolders if not is_hidden(name)]
        # A folder is known by its own name rather than by a link's beside it.
        subfolders[:] = sorted(shown, key=lambda name: (Path(folder, name).is_symlink(), name))
        yield Path(folder), [name for name in names if not is_hidden(name)]
