"""Files of a model that lives in a folder or on the Hugging Face hub."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)
_HUB_ID = re.compile(r"(?:(?P<owner>\w[\w.-]*)/)?\w[\w.-]*(?P<revision>@.+)?")
# Anyone may take these names on the hub, and a mistyped path must not fetch their model.
_FOLDER_NAMES = re.compile(
    r"(?i)(run|model|export|encoder|checkpoint|ckpt|experiment|exp|result|output|out|workdir"
    r"|work|data|tmp|temp|log|build|weight)s?"
)


def is_hub_id(name: str) -> bool:
    """Whether a name that is no folder may be looked up as `owner/model[@revision]`."""
    match = _HUB_ID.fullmatch(name)
    return bool(match and (match["revision"] or not _FOLDER_NAMES.fullmatch(match["owner"] or "")))


def model_folder(
    name: str, wanted: Sequence[str], needed: Sequence[str], one_of: Sequence[str] = ()
) -> Path:
    """A folder with the `needed` files, and any of `wanted` and `one_of` that the model has.

    The hub is asked only if its local cache lacks a needed file, or all of `one_of`.
    """
    folder = Path(name) if Path(name).is_dir() else _hub_folder(name, wanted, needed, one_of)
    for file in needed:
        if not (folder / file).is_file():
            raise InputError(f"{name} has no {file}; a model needs {', '.join(needed)}")
    return folder


def first_file(name: str, choices: Sequence[str]) -> Path | None:
    """The first of these files that the model has. Only that one is downloaded."""
    if Path(name).is_dir():
        return next(filter(Path.is_file, (Path(name, file) for file in choices)), None)
    cached = (_cached(name, file) for file in choices)
    downloaded = (_download(name, [file]) / file for file in choices)
    return next(filter(None, cached), None) or next(filter(Path.is_file, downloaded), None)


def _hub_folder(
    name: str, wanted: Sequence[str], needed: Sequence[str], one_of: Sequence[str]
) -> Path:
    cached = partial(_cached, name)
    first = cached(needed[0])
    if first and all(map(cached, needed)) and (not one_of or any(map(cached, one_of))):
        return first.parent
    # The needed files come last, so that finding them cached means the rest is there too.
    if wanted or one_of:
        _download(name, [*wanted, *one_of])
    return _download(name, needed)


def _cached(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with _from_hub(name) as (repository, revision):
        path = try_to_load_from_cache(repository, file, revision=revision)
    return Path(path) if isinstance(path, str) else None


def _download(name: str, files: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    with _from_hub(name) as (repository, revision):
        logger.info("downloading %s of %s from the Hugging Face hub", ", ".join(files), name)
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(files)))


@contextmanager
def _from_hub(name: str) -> Iterator[tuple[str, str | None]]:
    """The name's repository and revision. The client's errors become InputError."""
    if not is_hub_id(name):
        raise InputError(f"no folder {name}. If it is a hub id, write {name}@main.")
    repository, _, pinned = name.partition("@")
    try:
        yield repository, pinned or None
    except Exception as error:  # the hub's client raises many unrelated types
        raise InputError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error
