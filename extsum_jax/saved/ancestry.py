"""What a model was started from, and under which licences. No local path or folder is named."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.saved.files import ANCESTORS, CARD, ModelFolder
from extsum_jax.saved.models import bundled_names, find_model, model_files
from extsum_jax.system.hub import is_hub_id, model_folder
from extsum_jax.system.storage import Location


class Ancestor(TypedDict):
    kind: str  # "model" or "encoder"
    source: str  # "bundled", "hub" or "local"
    name: str  # empty if it is local
    licence: str  # as its card states it; empty if unknown


def starting_ancestors(settings: dict[str, Any]) -> list[Ancestor]:
    """Those of a run that starts now with these flat settings, the nearest first."""
    if start := settings["init"] or settings["init_encoder"]:
        return model_and_ancestors(start)
    if not (encoder := settings["encoder.name"]):
        return []
    if Path(encoder).is_dir():
        return [_ancestor("encoder", "local", folder=encoder)]
    return [_ancestor("encoder", "hub", encoder)]


def model_and_ancestors(name: Location) -> list[Ancestor]:
    files, text = model_files(find_model(name)), os.fspath(name)
    if name in bundled_names():
        own = _ancestor("model", "bundled", text, files.path)
    elif epath.Path(text).exists():
        own = _ancestor("model", "local", folder=files.path)
    else:
        own = _ancestor("model", "hub", text)
    return [own, *ancestors_of(files)]


def ancestors_of(files: ModelFolder) -> list[Ancestor]:
    """As recorded when its training began. Earlier releases left only the config to go by."""
    if ANCESTORS in files.manifest:
        return files.manifest[ANCESTORS]
    settings, found = files.manifest["config"], []
    start, encoder = settings.get("init") or settings.get("init_encoder"), settings["encoder.name"]
    if start in bundled_names():
        return model_and_ancestors(start)
    if start:  # its path may by now lead nowhere, or to another model
        found.append(_ancestor("model", "local"))
    if encoder and _is_cached_from_hub(encoder):
        found.append(_ancestor("encoder", "hub", encoder))
    elif encoder:
        found.append(_ancestor("encoder", "local"))
    return found


def with_hub_licence(ancestor: Ancestor) -> Ancestor:
    """Looked up only when it is wanted, so that training needs no network for it."""
    if ancestor["source"] == "hub" and not ancestor["licence"]:
        with suppress(InputError):
            return ancestor | {"licence": _licence(model_folder(ancestor["name"], [], [CARD]))}
    return ancestor


def _ancestor(kind: str, source: str, name: str = "", folder: Location | None = None) -> Ancestor:
    return Ancestor(kind=kind, source=source, name=name, licence=_licence(folder) if folder else "")


def _licence(folder: Location) -> str:
    """The `license` in the front matter of a folder's model card."""
    from huggingface_hub import metadata_load

    try:
        metadata = metadata_load(Path(folder, CARD)) or {}
    except Exception:  # no card, or whatever YAML's parser raises
        return ""
    stated = metadata.get("license_name") or metadata.get("license") or ""
    names = map(str, stated if isinstance(stated, list) else [stated])
    return " and ".join(name for name in names if re.fullmatch(r"[\w .+-]{1,80}", name))


def _is_cached_from_hub(name: str) -> bool:
    """A relative path looks like a hub id, and must be neither shown nor sent to the hub."""
    from huggingface_hub import try_to_load_from_cache

    repository, _, revision = name.partition("@")
    if not is_hub_id(name):
        return False
    cached = try_to_load_from_cache(repository, "config.json", revision=revision or None)
    return isinstance(cached, str)
