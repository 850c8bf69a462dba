"""The list of configs, and one config with each of its keys explained."""

import ast
import inspect
from abc import ABC
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from extsum_jax.config import base_config, config_file, config_files, flatten
from extsum_jax.errors import InputError
from extsum_jax.system.storage import Location, absolute
from extsum_jax.system.terminal import printable
from extsum_jax.training.key_comments import key_comments

_COMMENT_COLUMN = 40


def describe_config(
    name: Location | None = None, overrides: Mapping[str, Any] | None = None
) -> str:
    """The keys of a config, run or export, each explained. With no name, a line for each config."""
    if name is None:
        if overrides:
            raise InputError("name the config that --config.KEY=VALUE is to change")
        files = config_files()
        width = max(map(len, files))
        about = {name: _docstring(file).partition("\n")[0] for name, file in files.items()}
        return "\n".join(f"{name:<{width}}  {line}" for name, line in about.items())
    from extsum_jax.saved.models import model_files  # the list need not wait for JAX
    from extsum_jax.training.settings import resolve

    if name not in config_files() and absolute(name).is_dir():
        return printable(_explained(resolve(None, overrides, model_files(absolute(name)).path)))
    keys = _explained(resolve(name, overrides), config_file(name))
    return printable(f"{_docstring(config_file(name))}\n\n{keys}".lstrip())


def _explained(config: ConfigDict, *own_files: Path) -> str:
    from extsum_jax.methods.registry import METHODS, new_config

    # A key is explained where it is first set: by the base config, a method, or a subclass.
    definers: list[Any] = [base_config, new_config, *reversed(METHODS[config.method].__mro__)]
    files = [Path(inspect.getfile(definer)) for definer in definers if definer not in (ABC, object)]
    comments: dict[str, str] = {}
    for file in dict.fromkeys([*files, *own_files]):
        comments |= {key: text for key, text in key_comments(file).items() if key not in comments}
    values, defaults = flatten(config), flatten(new_config(config.method))
    places = {key: place for place, key in enumerate(comments)}
    ordered = sorted(values, key=lambda key: places.get(key, len(places)))
    sections = list(dict.fromkeys(["", *map(_section, ordered)]))
    ordered.sort(key=lambda key: sections.index(_section(key)))
    lines = [f"Change a key with --config.KEY=VALUE. * is not {config.method}'s default."]
    for section, keys in groupby(ordered, _section):
        lines += ["", f"# {comments[section]}"] if section in comments else [""]
        for key in keys:
            mark = " " if values[key] == defaults.get(key) else "*"
            comment = comments.get(key, "(to explain it, write a comment where it is set)")
            lines.append(_line(f"{mark} {key} = {values[key]!r}", comment))
    return "\n".join(lines)


def _line(setting: str, comment: str) -> str:
    if len(setting) >= _COMMENT_COLUMN:
        return f"{setting}\n{' ' * _COMMENT_COLUMN}# {comment}"
    return f"{setting:<{_COMMENT_COLUMN}}# {comment}"


def _section(key: str) -> str:
    return key.partition(".")[0] if "." in key else ""


def _docstring(file: Path) -> str:
    return ast.get_docstring(ast.parse(file.read_bytes())) or ""
