"""Corpora in a bucket are read from a copy in the cache, since training reads them many times."""

import hashlib
from pathlib import Path

import fsspec

from extsum_jax.errors import InputError
from extsum_jax.system.cache import cache_dir
from extsum_jax.system.storage import partial_path

_BUCKET_SCHEMES = ("gs", "s3", "memory")


def local_copies(url: str) -> list[Path]:
    """The files that a file, folder or glob in a bucket stands for. Changes are fetched anew."""
    if url.partition("://")[0] not in _BUCKET_SCHEMES:
        raise InputError(f"{url}: only local files and gs:// or s3:// are read; download it first")
    try:
        bucket, pattern = fsspec.core.url_to_fs(url)
        names = sorted({name for match in bucket.glob(pattern) for name in bucket.find(match)})
        names = [name for name in names if not name.endswith("/")]
        key = hashlib.sha256(repr([(name, bucket.ukey(name)) for name in names]).encode())
        folder = cache_dir() / "corpora" / key.hexdigest()[:20]
        # An object's name may hold "..", which must not lead out of the cache.
        copies = [
            folder.joinpath(*(part.replace("..", "__") for part in name.split("/")))
            for name in names
        ]
        for name, copy in zip(names, copies, strict=True):
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                partial = partial_path(copy.parent)
                bucket.get_file(name, str(partial))
                partial.replace(copy)
    except Exception as error:  # each cloud's client has its own errors
        raise InputError(
            f"{url}: cannot be read ({error}). Check the path and credentials."
        ) from error
    if not copies:
        raise InputError(f"{url}: no such file or folder")
    return copies
