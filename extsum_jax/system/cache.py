"""The user's cache: prepared datasets, copies of remote corpora and compiled programs."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def cache_dir() -> Path:
    """The cache's folder. Everything in it can be made again."""
    if chosen := os.environ.get("EXTSUM_CACHE"):
        return Path(chosen)
    if shared := os.environ.get("XDG_CACHE_HOME"):
        return Path(shared) / "extsum-jax"
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  (Path.home raises where there is none)
    if home.is_absolute() and any(os.access(path, os.W_OK) for path in (home, home / ".cache")):
        return home / ".cache" / "extsum-jax"
    return Path(_for_this_process().name)


def provide_home() -> None:
    """Give a process that has no home folder the cache as one. Without any, nltk cannot import."""
    if os.path.expanduser("~") == "~":  # noqa: PTH111
        os.environ["HOME"] = str(cache_dir().absolute())


@cache
def _for_this_process() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="extsum-jax-")


def use_compilation_cache() -> None:
    """Have JAX, once it is imported, keep compiled programs, unless the user has said where."""
    with suppress(OSError):  # a read-only cache costs only time
        (folder := cache_dir() / "compiled").mkdir(parents=True, exist_ok=True)
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")


def source_code(*patterns: str) -> list[bytes]:
    """The package's own files, for the key of anything cached that they shape."""
    package = Path(__file__).parents[1]
    return [path.read_bytes() for pattern in patterns for path in sorted(package.glob(pattern))]
