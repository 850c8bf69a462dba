"""The user's cache: prepared datasets, copies of remote corpora and compiled programs."""

import os
from pathlib import Path

from extsum_jax.config import PACKAGE


def cache_dir() -> Path:
    """The cache's folder. Everything in it can be made again."""
    if chosen := os.environ.get("EXTSUM_CACHE"):
        return Path(chosen)
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return user_cache / "extsum-jax"


def source_code(*patterns: str) -> list[bytes]:
    """The package's own files, for the key of anything cached that they shape."""
    return [path.read_bytes() for pattern in patterns for path in sorted(PACKAGE.glob(pattern))]
