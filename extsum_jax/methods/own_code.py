"""Imports a researcher's own method, and hashes the files that it is made of."""

import ast
import hashlib
import sys
from importlib import import_module
from pathlib import Path

from extsum_jax.config import PACKAGE
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method


def import_method(spec: str) -> tuple[str, type[Method], str]:
    """The `module:Class` that a spec stands for, the class, and a hash of its code."""
    location, _, class_name = spec.rpartition(":")
    is_file = location.endswith(".py")
    module_name = Path(location).stem if is_file else location
    folder = str(Path(location).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:  # for good, since worker processes import it too
        sys.path.append(folder)
    try:
        module = import_module(module_name)
        found = getattr(module, class_name)
    except Exception as error:  # whatever the researcher's file raises
        raise InputError(f"cannot import {spec}: {type(error).__name__}: {error}") from error
    if not (source := getattr(module, "__file__", None)):
        raise InputError(f"{spec} is not in a file. Move it to one, so that a run can record it.")
    file = Path(source).resolve()
    if is_file and file != Path(location).resolve():
        raise InputError(f"{location} has the same module name as {file}; rename it")
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{spec} is not a subclass of extsum_jax.methods.base.Method")
    root = file.parents[module_name.count(".") + (file.stem == "__init__")]
    digest = hashlib.sha256()
    for path in sorted(_own_files(file, root, module_name.partition(".")[0])):
        digest.update(path.read_bytes())
    return f"{module_name}:{class_name}", found, digest.hexdigest()[:16]


def _own_files(file: Path, root: Path, top_name: str) -> set[Path]:
    """The module's own package, and the modules beside it that it imports, in turn."""
    files, names, seen = {file}, {top_name}, {PACKAGE.name}
    is_installed = root.name in ("site-packages", "dist-packages")  # beside it lie all libraries
    while names - seen:
        name = min(names - seen)
        seen.add(name)
        for path in [*root.glob(f"{name}.py"), *root.glob(f"{name}/**/*.py")]:
            files.add(path)
            names |= set() if is_installed else _imported_names(path)
    return files


def _imported_names(path: Path) -> set[str]:
    names = []
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # a draft in the method's package, which nothing can import
        return set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}
