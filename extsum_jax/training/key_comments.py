"""Finds the comment that explains each config key, in the source that sets the key."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

_FOR_LINTERS = re.compile(r"#\s*(noqa|type:|fmt:|pylint:)[^#]*")
Settings = Iterator[tuple[str, int]]  # dotted keys, and the lines that set them


def key_comments(file: Path) -> dict[str, str]:
    """For each key that the file sets, the comment on its line or else just above it."""
    source = file.read_bytes()
    beside: dict[int, str] = {}
    alone: dict[int, str] = {}
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        if token.type == tokenize.COMMENT:
            comments = alone if token.line.lstrip().startswith("#") else beside
            comments[token.start[0]] = _FOR_LINTERS.sub("", token.string).strip("# ")
    found: dict[str, str] = {}
    for key, line in sorted(_settings(ast.parse(source)), key=lambda setting: setting[1]):
        above = [alone[each] for each in takewhile(alone.__contains__, count(line - 1, -1))]
        if comment := beside.get(line) or " ".join(reversed(above)):
            found.setdefault(key, comment)
    return found


def _settings(module: ast.Module) -> Settings:
    """Assignments to a config's fields, calls of their `update`, and configs that are returned."""
    for node in ast.walk(module):
        match node:
            case ast.Assign(targets=[target], value=value) if path := _path(target):
                # A formatter may move the value and its comment down, into brackets.
                yield from ((".".join(path), each.lineno) for each in (node, value))
                yield from _entries(value, path)
            case ast.Call(func=ast.Attribute(value=section, attr="update")):
                yield from _entries(node, _path(section))
            case ast.Return(value=ast.Call(func=ast.Name(id="ConfigDict")) as config):
                yield from _entries(config, [])


def _path(node: ast.expr) -> list[str]:
    """`config.head["width"]` -> ["head", "width"], whatever the config is called."""
    match node:
        case ast.Attribute(value=owner, attr=name):
            return [*_path(owner), name]
        case ast.Subscript(value=owner, slice=ast.Constant(value=str(name))):
            return [*_path(owner), name]
    return []


def _entries(node: ast.expr, section: list[str]) -> Settings:
    """The keys of a dictionary, or of a call that is given one or keywords."""
    named: list[tuple[str, int, ast.expr]] = []
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        named = [(str(k.value), k.lineno, v) for k, v in pairs if isinstance(k, ast.Constant)]
    elif isinstance(node, ast.Call):
        named = [(each.arg, each.lineno, each.value) for each in node.keywords if each.arg]
        for argument in node.args:
            yield from _entries(argument, section)
    for name, line, value in named:
        yield ".".join([*section, name]), line
        yield from _entries(value, [*section, name])
