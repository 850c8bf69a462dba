"""Files of a model that lives in a folder or on the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

from extsum_jax.errors import InputError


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


def _hub_folder(
    name: str, wanted: Sequence[str], needed: Sequence[str], one_of: Sequence[str]
) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    def is_cached(file: str) -> bool:
        return isinstance(try_to_load_from_cache(name, file), str)

    try:
        if all(map(is_cached, needed)) and (not one_of or any(map(is_cached, one_of))):
            return Path(str(try_to_load_from_cache(name, needed[0]))).parent
        # The needed files come last, so that finding them cached means the rest is there too.
        snapshot_download(name, allow_patterns=[*wanted, *one_of])
        return Path(snapshot_download(name, allow_patterns=list(needed)))
    except Exception as error:  # the hub's client raises many unrelated types
        raise InputError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error
